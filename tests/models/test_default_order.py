import pytest
from statsmodels.tsa.ar_model import ar_select_order

from lagspace.models.polynomial import ar_by_aic
from lagspace.series.inputs import as_recording
from tests import processes


@pytest.mark.parametrize("seed", range(8))
def test_aic_weighs_marginal_lags_as_statsmodels_does(seed):
    x = processes.ar2(100, seed)
    theirs = ar_select_order(x, 10, "aic").ar_lags or []
    assert list(ar_by_aic(as_recording(x)).lags) == theirs
