"""Kinds of series whose right forecast is known."""

import numpy as np
import pandas as pd
import pytest

import lagspace as ls
from lagspace.forecasting import contest
from tests import processes


def covered(forecast, truth):
    low, high = forecast.interval(0.9)
    return np.mean((low <= truth) & (truth <= high))


def test_a_longer_horizon_leaves_the_first_steps_as_they_were():
    x = ls.datasets.lorenz(522, rng=0)
    short, long = (ls.Forecaster(h).fit(x[:512]).forecast() for h in (10, 170))
    np.testing.assert_allclose(long.mean[:10], short.mean, atol=1e-6)
    np.testing.assert_allclose(long.outcomes[:10], short.outcomes, atol=1e-5)
    assert np.std(short.mean - x[512:]) < 0.01 * x.std()


def test_a_falling_line_goes_below_zero():
    x = 1000 - 9.9 * np.arange(112) + processes.white(112, 0)
    forecast = ls.Forecaster(12).fit(x[:100]).forecast()
    assert forecast.mean[-1] == pytest.approx(-98.9, abs=1)
    assert covered(forecast, x[100:]) > 0.7


@pytest.mark.parametrize("noise", [0, 0.01])
def test_growth_is_followed(noise):
    x = 100 * 1.05 ** np.arange(72) * (1 + noise * processes.white(72, 1))
    forecast = ls.Forecaster(12).fit(x[:60]).forecast()
    np.testing.assert_allclose(forecast.mean, 100 * 1.05 ** np.arange(60, 72), 1e-4 + noise)
    assert covered(forecast, x[60:]) > 0.7


@pytest.mark.parametrize(("period", "length"), [(4, 20), (12, 48), (9, 60), (52, 200)])
def test_a_season_on_a_trend_is_found(period, length):
    times = np.arange(length + period)
    truth = 0.2 * times + np.resize(3 * processes.white(period, 2), len(times))
    x = truth + 0.2 * processes.white(len(times), 3)
    forecast = ls.Forecaster(period).fit(x[:length]).forecast()
    assert f"season of {period} steps" in forecast.recipes[period]
    assert np.sqrt(np.mean((forecast.mean - truth[length:]) ** 2)) < 0.4


def test_short_series_get_honest_intervals():
    walks = [processes.white(20, seed).cumsum() for seed in range(80)]
    shares = [covered(ls.Forecaster(6).fit(x[:14]).forecast(), x[14:]) for x in walks]
    assert 0.8 < np.mean(shares) < 0.96


def test_a_random_walk_is_not_pulled_back_to_its_training_range():
    for seed in range(3):
        x = processes.white(1000, seed).cumsum()
        found = ls.backtest(x, ls.Forecaster(12), start=300, n_origins=200)
        assert found.rmse[12] < 1.15 * found.baselines["last"][12]


def test_a_horizon_may_be_longer_than_the_series():
    forecast = ls.Forecaster(200).fit(processes.white(50, 0).cumsum()).forecast()
    widths = np.subtract(*forecast.interval()[::-1])
    assert 3 * widths[0] < widths[49] < widths[-1] < 200 * widths[0]


def test_gaps_and_trading_days_allow_long_horizons():
    days = pd.bdate_range("2010", "2020")
    days = days[np.random.default_rng(0).random(len(days)) > 0.04]
    prices = pd.Series(100 + processes.white(len(days), 0).cumsum(), days)
    gappy = np.append(processes.with_gaps(processes.ar2(999, 0), 0, 0.05), 0)
    walk, steady = (ls.Forecaster(100).fit(x).forecast().to_frame() for x in (prices, gappy))
    assert (walk["high"] - walk["low"]).iloc[-1] == pytest.approx(3.29 * 10, rel=0.35)
    assert (steady["high"] - steady["low"]).iloc[-1] == pytest.approx(3.29 * 1.19, rel=0.2)


def test_rare_events_are_forecast_at_their_mean():
    x = (np.random.default_rng(0).random(600) < 0.1) * 5.0
    forecast = ls.Forecaster(20).fit(x).forecast()
    np.testing.assert_allclose(forecast.mean, 0.5, atol=0.3)
    assert forecast.outcomes.min() == 0


def test_the_log_scale_helps_a_series_with_huge_peaks(monkeypatch):
    x = np.exp(3 * ls.datasets.henon(500, rng=0) + 0.01 * processes.white(500, 0))

    def typical_error():
        found = ls.backtest(x, ls.Forecaster(2))
        return np.median(np.abs(np.log(found.forecasts.clip(1e-3) / found.observed)[:-1]))

    with_it = typical_error()
    monkeypatch.setattr(contest, "evening_warp", lambda values: None)
    assert with_it < 0.8 * typical_error()


def test_enough_digits_are_shown_to_see_the_interval():
    x = 101_325 + 0.1 * processes.noisy_henon(300, 0)
    words = ls.Forecaster(1).fit(x).forecast().conclusion.replace(",", "").strip(").").split()
    mean, low, high = (float(words[k]) for k in (6, -3, -1))
    assert 101_324 < low < mean < high < 101_326


def test_a_history_shorter_than_the_best_window_still_gets_a_forecast():
    x = ls.datasets.lorenz(600, rng=0) + 0.3 * processes.white(600, 0)
    forecast = ls.Forecaster(1).fit(x[:500]).forecast(x[547:550])
    assert forecast.bridged == 0
    assert forecast.mean[0] == pytest.approx(x[550], abs=0.4 * x.std())


def test_many_short_trials_are_pooled():
    trials = [ls.datasets.henon(13, rng=seed) for seed in range(40)]
    forecast = ls.Forecaster(3).fit([each[:10] for each in trials]).forecast()
    np.testing.assert_allclose(forecast.mean, trials[-1][10:], atol=0.01)


@pytest.mark.parametrize("option", [{"theiler": 60}, {"delay": 2}, {"max_rows": 120}])
def test_each_shared_option_takes_effect(option):
    x = processes.noisy_henon(250, 0)
    plain, other = (ls.Forecaster(1, **given).fit(x).forecast() for given in ({}, option))
    assert not np.allclose(plain.outcomes, other.outcomes)


def test_one_wild_value_does_not_widen_every_interval():
    x = processes.white(300, 0)
    x[100] = 200
    low, high = ls.Forecaster(6).fit(x).forecast().interval()
    assert (high - low).max() < 3 * 3.29


def test_far_outside_the_training_range_the_series_is_followed():
    x = processes.noisy_henon(400, 0)
    history = np.append(x, 50 + 0.1 * processes.white(300, 0))
    fitted = ls.Forecaster(5).fit(x)
    np.testing.assert_allclose(fitted.forecast(history).mean, 50, atol=5)
    assert "process" in fitted.forecast().recipes[1]
    assert "process" not in fitted.forecast(history).recipes[1]


def test_far_outside_the_training_range_a_given_model_has_its_say_with_a_caution():
    x, model = processes.noisy_henon(400, 0), ls.Polynomial("x1^2 + x2")
    found = ls.Forecaster(3, model).fit(x).forecast(x + 10)
    assert found.mean[0] == pytest.approx(model.fit(x).predict(np.append(x + 10, 0))[-1])
    assert found.empty == 1
    assert (np.diff(found.interval(), axis=0) > x.std()).all()


@pytest.mark.parametrize(("time", "size"), [(0, 1e6), (70, -9999), (118, 300)])
def test_one_wild_value_is_treated_as_a_gap(time, size):
    truth = 20 + 5 * np.sin(np.arange(132) * np.pi / 6)
    x = truth[:120] + 0.5 * processes.white(120, 0)
    x[time] = size
    forecast = ls.Forecaster(12).fit(x).forecast()
    np.testing.assert_allclose(forecast.mean, truth[120:], atol=1)
    assert np.subtract(*forecast.interval()[::-1]).max() < 4
    assert "treated as gaps: 1." in str(forecast)


def test_a_wild_training_value_spoils_neither_a_backtest_nor_its_baselines():
    x = processes.white(200, 0)
    x[130] = 1e6
    found = ls.backtest(x, horizon=1)
    assert max(found.rmse[1], found.baselines["mean"][1], found.baselines["linear"][1]) < 1.3


def test_spikes_that_belong_to_the_series_are_kept():
    times, noise = np.arange(150), processes.white(150, 0)
    lumpy = (times % 7 == 0) + 30.0 * (times == 60)
    for x in noise + 100 * (times % 52 == 9), noise + 100 * (times == 149), lumpy:
        assert ls.Forecaster(1, method="linear").fit(x).forecast().wild == 0
    sale = 1.0 * (times == 60)
    fitted = ls.Forecaster(1, ls.Polynomial("x1 + sale[0]")).fit(noise + 100 * sale, {"sale": sale})
    assert fitted.forecast(future={"sale": [1]}).mean[0] == pytest.approx(100, abs=4)


def test_the_text_says_what_was_done_without_a_near_neighbour():
    x = processes.noisy_henon(300, 0)
    auto, paper = (ls.Forecaster(1, method=m).fit(x).forecast(x + 5) for m in ("auto", "paper"))
    assert "unlike any in training" in str(auto)
    assert "took the nearest" not in str(auto)
    assert "took the nearest" in str(paper)


def test_a_wild_last_value_may_be_a_slip_or_a_new_level():
    x = np.append(10 + processes.white(119, 0), 60)
    forecast = ls.Forecaster(6).fit(x).forecast()
    assert covered(forecast, 10) == covered(forecast, 60) == 1


@pytest.mark.parametrize("width", [1, 100])
def test_a_long_season_keeps_its_edges(width):
    x = 1.0 * (np.arange(2200) % 200 < width)
    np.testing.assert_allclose(
        ls.Forecaster(200).fit(x[:2000]).forecast().mean, x[2000:], atol=0.01
    )


def test_an_absurd_history_is_refused():
    x = processes.noisy_henon(200, 0)
    with pytest.raises(ValueError, match="too extreme"):
        ls.Forecaster(3).fit(x).forecast(np.append(x, -1e200))
