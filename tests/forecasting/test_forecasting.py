import numpy as np
import pandas as pd
import pytest

import lagspace as ls
from tests import processes


def test_chaos_is_forecast_far_better_than_by_a_line():
    found = ls.backtest(ls.datasets.cubic_henon(1500, rng=0), ls.Forecaster(5))
    assert found.rmse[1] < 1e-3
    assert found.rmse[5] < 0.02 * found.baselines["linear"][5]
    assert found.hit_rate[1] == 1


def test_a_linear_series_gets_the_error_and_coverage_of_theory():
    found = ls.backtest(processes.ar2(3000, 0), ls.Forecaster(3))
    np.testing.assert_allclose([*found.rmse.values()], np.sqrt([1, 1.36, 1.3636]), rtol=0.06)
    assert all(0.85 <= share <= 0.95 for share in found.coverage.values())


def test_the_linear_method_is_the_iterated_ar():
    x = processes.ar2(300, 0)
    model, path = ls.AR(2).fit(x), list(x)
    for _ in range(4):
        path.append(model.intercept + model.coefficients @ path[:-3:-1])
    np.testing.assert_allclose(
        ls.Forecaster(4, method="linear", lags=2).fit(x).forecast().mean, path[-4:]
    )


def test_a_backtest_repeats_forecasts_that_know_nothing_later():
    x, forecaster = processes.lags_1_and_3(400, 0), ls.Forecaster(3)
    found = ls.backtest(x, forecaster.fit(x), start=300, n_origins=5)
    honest = forecaster.fit(x[:300])
    for origin, forecast, observed in zip(
        found.origins, found.forecasts, found.observed, strict=True
    ):
        np.testing.assert_allclose(forecast, honest.forecast(x[:origin]).mean, atol=1e-9)
        assert observed[0] == x[origin]
    last = np.sqrt(np.mean((x[found.origins] - x[found.origins - 1]) ** 2))
    assert found.baselines["last"][1] == pytest.approx(last)


def test_a_space_that_saw_the_future_is_optimised_again():
    x = ls.datasets.lorenz(800, rng=0)
    other = np.append(x[:560], ls.datasets.lorenz(240, rng=1))

    def first_forecast(series):
        space = ls.optimize_space(series, 3, n_directions=2, theiler=3, rng=0)
        return ls.backtest(series, ls.Forecaster(2, space=space), start=560, rng=0).forecasts[0]

    np.testing.assert_allclose(first_forecast(x), first_forecast(other))


def test_the_papers_method_follows_neighbours_and_counts_empty_ones():
    forecaster = ls.Forecaster(4, method="paper", lags=1, n_paths=50, rng=0).fit([1, 2, 3] * 20)
    assert (forecaster.forecast().mean.tolist(), forecaster.forecast().empty) == ([1, 2, 3, 1], 0)
    stray = forecaster.forecast([1, 2.2])
    assert (stray.mean.tolist(), stray.empty) == ([3, 1, 2, 3], 50)


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2000", periods=103, freq="MS"),
        pd.period_range("2000", periods=103, freq="Q"),
        pd.RangeIndex(1900, 2003),
    ],
)
def test_a_pandas_index_is_continued(index):
    forecast = ls.Forecaster(3).fit(pd.Series(processes.ar2(100, 0), index[:100])).forecast()
    (low, high), (inner_low, inner_high) = forecast.interval(0.9), forecast.interval(0.5)
    assert forecast.mean.index.tolist() == low.index.tolist() == index[100:].tolist()
    assert ((low < inner_low) & (inner_low < inner_high) & (inner_high < high)).all()


def test_a_gap_leaves_every_other_forecast_finite():
    x = np.sin(0.3 * np.arange(300))
    x[150] = np.nan
    forecaster = ls.Forecaster(2).fit(x)
    np.testing.assert_allclose(forecaster.forecast().mean, np.sin([90, 90.3]), atol=1e-6)
    assert forecaster.forecast(x[:152]).bridged == 1
    assert np.isfinite(forecaster.forecast(x[:152]).mean).all()
    with pytest.raises(ValueError, match="ends in a gap"):
        forecaster.forecast(x[:151])


def test_a_trend_is_followed_out_of_the_training_range():
    x = np.arange(330) + 0.1 * processes.white(330, 0)
    np.testing.assert_allclose(ls.Forecaster(30).fit(x[:300]).forecast().mean, x[300:], atol=1)


def test_intervals_follow_the_volatility():
    x = processes.shocks(1500, 0, "garch")
    forecaster = ls.Forecaster(1).fit(x)
    calm, wild = (
        np.ptp(forecaster.forecast(size * processes.white(100, 1)).interval()) for size in (0.5, 2)
    )
    assert wild > 1.5 * calm


def test_a_history_unlike_the_training_data_is_counted_and_uncertain():
    x = ls.datasets.henon(500, rng=0)
    forecaster = ls.Forecaster(1).fit(x)
    usual, strange = forecaster.forecast(), forecaster.forecast(np.append(x, [3, 3]))
    assert (usual.empty, strange.empty) == (0, 1)
    assert np.ptp(usual.interval()) < 0.01 < 1 < np.ptp(strange.interval())


def test_a_count_is_never_forecast_below_zero():
    assert ls.Forecaster().fit(ls.datasets.sunspots()).forecast().interval(0.99)[0].min() == 0
