import pytest
from statsmodels.tsa.ar_model import ar_select_order

from lagspace.models.ar import ar_by_aic
from lagspace.series.inputs import as_recording
from tests import processes


@pytest.mark.parametrize("seed", range(8))
def test_aic_weighs_marginal_lags_as_statsmodels_does(seed):
    x = processes.ar2(100, seed)
    theirs = ar_select_order(x, 10, "aic").ar_lags or []
    assert list(ar_by_aic(as_recording(x)).lags) == theirs


def test_rows_within_a_delay_are_not_counted_twice():
    # Each value held for five steps carries no more evidence than the values alone.
    series = [processes.ar2(400, seed) for seed in range(10)]
    held = [len(ar_by_aic(as_recording(x.repeat(5)), 5, 10).lags) for x in series]
    assert held == [len(ar_by_aic(as_recording(x), 1, 10).lags) for x in series]
