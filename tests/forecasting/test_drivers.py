"""Drivers, and a user's own model."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.neighbors import KNeighborsRegressor

import lagspace as ls
from tests import processes

U = processes.white(405, 1)
#: x = 0.5 x1 + u + 0.1 e
X = lfilter([1], [1, -0.5], U + 0.1 * processes.white(405, 2))


def widths(forecast):
    return np.subtract(*forecast.interval()[::-1]) / 3.29


@pytest.fixture(scope="module")
def driven():
    return ls.Forecaster(5).fit(X[:400], {"u": U[:400]})


def test_intervals_allow_for_what_is_known_of_a_drivers_future(driven):
    unknown, partly, known = (driven.forecast(future={"u": U[400:][:n]}) for n in (0, 2, 5))
    np.testing.assert_allclose(known.mean, X[400:], atol=0.35)
    np.testing.assert_allclose(widths(known), 0.11, rtol=0.35)
    np.testing.assert_allclose(widths(unknown), 1.1, rtol=0.35)
    np.testing.assert_allclose(widths(partly), [0.1, 0.11, 1, 1.1, 1.15], rtol=0.35)
    np.testing.assert_array_equal(unknown.mean, driven.forecast(exog={"u": U[:400]}).mean)


def test_a_future_is_matched_by_its_dates():
    frame = pd.DataFrame({"x": X, "u": U}, pd.date_range("2020", periods=405))
    fitted = ls.Forecaster(5, method="linear").fit(frame["x"][:400], frame[["u"]])
    np.testing.assert_allclose(fitted.forecast(future=frame[["u"]]).mean, X[400:], atol=0.35)
    with pytest.raises(ValueError, match="no value at the forecast's times"):
        fitted.forecast(future=frame[["u"]][:5])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"history": X}, "no driver named 'u'"),
        ({"history": X, "exog": {"u": U * np.nan}}, "no value beside the history"),
        ({"history": X, "exog": {"u": U, "v": U}}, "not fitted with it"),
        ({"exog": {"u": U[400:]}}, "future="),
        ({"future": {"v": U[400:]}}, "fitted drivers are"),
        ({"future": {"u": U}}, "the 5 values after the history"),
    ],
)
def test_misplaced_drivers_are_named(driven, given, message):
    with pytest.raises(ValueError, match=message):
        driven.forecast(**given)


def test_a_backtest_sees_a_drivers_future_only_if_told():
    errors = [ls.backtest(X, exog={"u": U}, horizon=1, known=k).rmse[1] for k in ((), "u")]
    np.testing.assert_allclose(errors, [1, 0.1], rtol=0.25)


def test_a_curved_effect_at_a_distant_lag_is_found_among_useless_drivers():
    x = np.roll(U, 6) ** 2 + 0.2 * processes.white(405, 3)
    useless = {f"z{k}": processes.ar1(405, 10 + k, 0.1 * k) for k in range(10)}
    found = ls.backtest(x, ls.Forecaster(4), exog={"u": U, **useless})
    assert max(found.rmse.values()) < 0.3


def test_useless_drivers_change_nothing():
    x, useless = processes.ar2(200, 0), {f"z{k}": processes.ar1(200, k + 1, 0.9) for k in range(10)}
    useless |= {"flat": np.ones(200), "blank": np.full(200, np.nan)}
    alone, beside = (ls.Forecaster(3).fit(x, exog).forecast().mean for exog in (None, useless))
    np.testing.assert_allclose(beside, alone)


def test_a_driver_is_forecast_where_its_future_is_unknown():
    u = ls.datasets.henon(300, rng=0)
    x = np.roll(u, 1) + 0.01 * processes.white(300, 0)
    found = ls.backtest(x[1:], ls.Forecaster(4), exog={"u": u[1:]})
    assert found.rmse[4] < 0.02


def test_a_promotion_is_told_apart_from_trend_and_season():
    times, sale = np.arange(106), 1.0 * (np.random.default_rng(0).random(106) < 0.25)
    truth = 50 + 0.5 * times + 8 * np.sin(times * np.pi / 6) + 15 * sale
    fitted = ls.Forecaster(6).fit(truth[:100] + processes.white(100, 0), {"sale": sale[:100]})
    np.testing.assert_allclose(fitted.forecast(future=sale[100:]).mean, truth[100:], atol=2)


def test_a_model_is_fed_back_as_a_plain_loop_would():
    x, model = processes.noisy_henon(300, 0), ls.Polynomial("x1^2 + x2")
    fitted, path = model.fit(x), list(x)
    for _ in range(5):
        path.append(fitted.predict(np.append(path, 0))[-1])
    np.testing.assert_allclose(ls.Forecaster(5, model).fit(x).forecast().mean, path[-5:])


def test_a_models_driver_is_given_or_else_forecast():
    fitted = ls.Forecaster(5, ls.Polynomial("x1 + u[0]")).fit(X[:400], {"u": U[:400]})
    np.testing.assert_allclose(fitted.forecast(future={"u": U[400:]}).mean, X[400:], atol=0.35)
    np.testing.assert_allclose(widths(fitted.forecast()), 1.1, rtol=0.35)


def test_a_model_that_memorises_gets_intervals_from_held_out_errors():
    model = ls.Regressor(KNeighborsRegressor(1), 2, n_folds=2)
    forecast = ls.Forecaster(1, model).fit(processes.white(400, 0)).forecast()
    assert widths(forecast)[0] == pytest.approx(2**0.5, rel=0.25)


def test_a_model_that_diverges_is_held_near_the_data():
    x = ls.datasets.henon(300, rng=0)
    forecast = ls.Forecaster(50, ls.Polynomial("x1^2 + x2")).fit(x).forecast([0, 0, 1.9, 1.9])
    assert np.abs(forecast.mean).max() < 5


def test_a_fitted_forecaster_pickles_and_outlives_its_pool():
    with ThreadPoolExecutor(1) as pool:
        fitted = ls.Forecaster(2, workers=pool.map).fit(X[:100], {"u": U[:100]})
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_allclose(copy.forecast(future=U[100:102]).mean, X[100:102], atol=0.4)


@pytest.mark.parametrize("method", ["auto", "linear"])
def test_given_lags_may_be_a_drivers(method):
    x = np.roll(U, 30) + 0.1 * processes.white(405, 3)
    found = ls.backtest(x, ls.Forecaster(2, method=method, lags=[("u", 30)]), exog={"u": U})
    assert found.rmse[2] < 0.15
    with pytest.raises(ValueError, match=r"u\[0\] is not"):
        ls.Forecaster(lags=[("u", 0)])


def test_a_curved_model_is_averaged_over_an_unknown_driver():
    u, noise = np.random.default_rng(0).standard_normal((2, 1000))
    x = lfilter([0, 1], [1, -0.5], u**2) + 0.1 * noise
    model = ls.Polynomial("x1 + u[1]^2")
    short, long = (ls.Forecaster(h, model).fit(x, {"u": u}).forecast().mean for h in (3, 12))
    assert long[-1] == pytest.approx(1 / (1 - 0.5), abs=0.25)
    np.testing.assert_allclose(short, long[:3])
