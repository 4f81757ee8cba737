import numpy as np
import pytest

from lagspace.bootstrap.accuracy import diebold_mariano


@pytest.mark.parametrize(("rows", "overlap"), [(30, 1), (200, 1), (200, 10)])
def test_equally_good_forecasts_seldom_differ_and_worse_ones_do(rows, overlap):
    shocks = np.random.default_rng(0).normal(size=(2, 600, rows + overlap)).cumsum(axis=2)
    errors, others = shocks[..., overlap:] - shocks[..., :-overlap]

    def rejections(ratio):
        pairs = zip(errors, ratio * others, strict=True)
        return np.mean([diebold_mariano(*pair, overlap) <= 0.05 for pair in pairs])

    assert 0.02 < rejections(1) < 0.08
    assert rejections(3) > 0.6
