"""The blend, the intervals and the comparison, against theory."""

import numpy as np
import pytest

import lagspace as ls
from lagspace.forecasting.blend import weigh
from lagspace.forecasting.origins import Origins
from lagspace.series.inputs import as_recording
from tests import processes


def test_weights_are_inverse_variances_and_the_blends_errors_match():
    rng = np.random.default_rng(0)
    origins = Origins(as_recording(rng.normal(size=4000)), np.arange(1, 4000))
    errors = [size * rng.normal(size=(3999, 2)) for size in (3**0.5, 1, 10)]
    weights, blended = weigh(errors, [None] * 3, origins)
    np.testing.assert_allclose(weights.T, [[0.25, 0.75, 0]] * 2)
    np.testing.assert_allclose(blended, 0.25 * errors[0] + 0.75 * errors[1])


def test_choosing_among_many_equal_candidates_does_not_flatter_the_blend():
    rng = np.random.default_rng(0)
    origins = Origins(as_recording(rng.normal(size=101)), np.arange(1, 101))
    blended = weigh(list(rng.normal(size=(300, 100, 4))), [None] * 300, origins)[1]
    assert blended.std() == pytest.approx(0.5, rel=0.1)  # that of any four


def test_an_ar1_gets_the_intervals_and_the_sums_of_theory():
    x = processes.ar1(4000, 0, 0.8)
    fitted = ls.Forecaster(4, method="linear", lags=1).fit(x)
    forecasts = [fitted.forecast(x[:end]) for end in range(100, 4000, 100)]
    spread = np.sqrt(np.cumsum(0.64 ** np.arange(4)))
    for level, z in (0.5, 0.674), (0.9, 1.645):
        halves = [np.subtract(*each.interval(level)[::-1]) / 2 for each in forecasts]
        np.testing.assert_allclose(np.mean(halves, axis=0), z * spread, rtol=0.12)
    of_sum = np.linalg.norm(np.cumsum(0.8 ** np.arange(4)))
    sums = [each.outcomes.sum(axis=0).std() for each in forecasts]
    assert np.mean(sums) == pytest.approx(of_sum, rel=0.12)


def test_skewed_noise_gets_a_skewed_interval():
    x = np.random.default_rng(0).exponential(size=3000) - 5
    low, high = ls.Forecaster(1, method="linear").fit(x).forecast().interval(0.9)
    assert (high + 4) / (-4 - low) == pytest.approx((2.996 - 1) / (1 - 0.051), rel=0.25)


def test_no_skill_is_claimed_on_white_noise():
    found = [ls.backtest(processes.white(300, k), ls.AR(2), horizon=1) for k in range(40)]
    assert sum("beat the mean" in str(each) for each in found) <= 2
    assert "beat the mean" in str(ls.backtest(processes.ar1(999, 0, 0.9), ls.AR(2), horizon=2))


def test_a_winner_is_named_only_if_it_is_clear():
    x = processes.noisy_henon(400, 0)
    models = {"line": ls.AR(2), "map": ls.Polynomial("x1^2 + x2"), "mean": ls.AR(0)}
    found = ls.backtest(x, models, horizon=3)
    assert (found.winner, found.rmse) == ("map", found.competitors["map"])
    assert found.competitors["line"] == ls.backtest(x, ls.AR(2), horizon=3).rmse
    assert {"line", "map", "mean (given)"} < set(found.to_frame())
    assert len(found.plot().lines) == 6
    twins = {"model": ls.AR(2), "method": ls.Forecaster(3, method="linear", lags=2)}
    assert "No clear winner" in ls.backtest(x, twins).conclusion


def test_equally_good_competitors_seldom_have_a_winner():
    rivals = {name: ls.Polynomial(f"{name}[4]") for name in "uv"}
    wins = 0
    for seed in range(30):
        u, v = processes.ar1(600, seed, 0.7), processes.ar1(600, seed + 100, 0.7)
        found = ls.backtest(np.roll(u + v, 4), rivals, exog={"u": u, "v": v}, horizon=4)
        wins += found.winner is not None
    assert wins <= 5


def test_a_fitted_model_is_fitted_again_without_the_later_part():
    x, model = processes.white(300, 0), ls.KernelAR(2)
    seen, fresh = (ls.backtest(x, each, horizon=1).rmse for each in (model.fit(x), model))
    assert seen == fresh
