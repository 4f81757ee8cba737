import numpy as np
import pytest
import statsmodels.api as sm

import lagspace as ls
from tests.processes import lag_matrix


def test_sunspots_are_those_of_statsmodels():
    theirs = sm.datasets.sunspots.load_pandas().data
    assert ls.datasets.sunspots().to_dict() == dict(theirs.to_numpy().tolist())


@pytest.mark.parametrize("seed", range(5))
def test_the_maps_obey_their_equations(seed):
    x, x1, x2, x3 = lag_matrix(ls.datasets.cubic_henon(3000, rng=seed), 3).T
    np.testing.assert_allclose(x, 1 - 1.4 * x1**2 + 0.3 * x2 + 0.2 * x3**3, atol=1e-12)
    x, x1, x2 = lag_matrix(ls.datasets.henon(30_000, noise=0.013, rng=seed), 2).T
    assert 0.012 < np.abs(x - (1 - 1.4 * x1**2 + 0.3 * x2)).max() <= 0.013
    assert np.abs(x).max() < 1.5


def test_a_map_that_cannot_stay_bounded_says_so():
    with pytest.raises(ValueError, match="escaping to infinity"):
        ls.datasets.henon(100, a=3)


def test_lorenz_gives_the_papers_equation_15():
    model = ls.AR(4).fit(ls.datasets.lorenz(4096, beta=1.6, rng=0))
    np.testing.assert_allclose(model.coefficients, [2.02, -1.94, 1.15, -0.35], atol=0.06)
