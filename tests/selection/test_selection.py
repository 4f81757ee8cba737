import numpy as np
import pytest

import lagspace as ls
from lagspace.selection import uncertainty
from tests import processes


@pytest.mark.parametrize("name", processes.ORDERS)
def test_the_true_order_is_found_in_any_units(name):
    process, truth = processes.ORDERS[name]
    orders = [ls.select_order(process(500, seed), 6).order for seed in range(10)]
    assert orders.count(truth) >= 9
    assert ls.select_order(1e-6 * process(500, 0) + 3, 6).order == orders[0]


def test_order_0_and_the_derived_figures():
    x = processes.ar2(200, 0)
    found, y = ls.select_order(x, 4, bandwidth="paper"), x[4:]
    errors = [y[t] - np.delete(y, t).mean() for t in range(len(y))]
    assert found.cv[0] == pytest.approx(np.mean(np.square(errors))) == found.linear[0]
    assert found.bandwidth[2] == 196 ** (-1 / 5)
    assert found.pacf[1] == pytest.approx((1 - found.cv[1] / found.cv[0]) ** 0.5)
    assert found.distance(1, 2) == found.rss[1] - found.rss[2]


def test_the_model_is_the_estimator_that_was_scored():
    x = processes.lags_1_and_3(300, 0)
    found = ls.select_order(x, 3)
    assert np.nanmean((x - found.model.predict(x)) ** 2) == pytest.approx(found.cv[3])


def test_the_search_is_widened_past_its_edge():
    found = ls.select_order(ls.datasets.henon(1500, rng=0), 2)
    tried = found.cv_by_bandwidth[2]
    assert min(tried) < found.bandwidth[2] < 0.02


def test_a_choice_on_the_limit_is_flagged():
    x = processes.white(400, 0)
    for t in range(5, 400):
        x[t] = 0.3 * x[t] + 0.9 * x[t - 5]
    assert ls.select_order(x, 5).at_limit
    assert not ls.select_order(x, 7).at_limit


def test_the_plain_minimum_is_an_option():
    x = ls.datasets.sunspots()
    assert (ls.select_order(x).plain_order, ls.select_order(x, penalty=False).order) == (4, 4)


def test_uncertainty_shrinks_with_the_length():
    short, long = (ls.select_order(processes.ar2(n, 2), 4, rng=0) for n in (150, 2000))
    assert {1, 2} <= set(short.plausible)
    assert long.plausible == [2]
    assert short.underfit + short.overfit > 0.05 > long.underfit + long.overfit
    assert 50 < long.length_needed < 400
    assert "linear AR" in " ".join(long.details)


def test_max_rows_scores_some_targets_against_all_rows():
    x = processes.noisy_henon(6000, 0)
    some, short = ls.select_order(x, 3, max_rows=300), ls.select_order(x[:300], 3)
    assert (some.order, some.scored_rows, some.rows) == (2, 300, 5997)
    assert some.cv[2] < short.cv[2] / 3


def test_select_lags():
    x = processes.lags_1_and_3(500, 0)
    assert ls.select_lags(x).lags == ls.select_lags(1e6 * x).lags == [1, 3]
    assert ls.select_lags(processes.white(500, 1)).lags == []


def test_select_lags_finds_a_pair_that_is_useless_apart():
    x = processes.iterate(lambda a, b, c: 1.5 * np.tanh(a * c), processes.shocks(600, 0))
    assert ls.select_lags(x, 5).lags == [1, 3]


def test_select_lags_with_a_driver_and_a_horizon():
    rain = 500 * processes.white(404, 1)
    x = np.sin(rain[:-4] / 400) + 0.2 * processes.white(400, 2)
    exog = {"rain": rain[4:], "idle": processes.white(400, 3)}
    found = ls.select_lags(x, 3, exog=exog, horizon=2)
    assert found.lags == [("rain", 4)]
    assert found.candidates[:3] == (2, 3, 4)
    assert np.nanstd(x - found.model.predict(x, exog=exog)) < 0.25


def test_rows_within_a_horizon_are_left_out_together():
    x = processes.ar1(200, 0, 0.9)
    found = ls.select_lags(x, 1, horizon=5, bandwidth=0.3)
    apart = np.abs(np.subtract.outer(np.arange(195), np.arange(195))) >= 5
    weights = apart * np.exp(-0.5 * (np.subtract.outer(x[:-5], x[:-5]) / (0.3 * x.std())) ** 2)
    errors = x[5:] - weights @ x[5:] / weights.sum(axis=1)
    assert found.ranking[5,] == pytest.approx(np.mean(errors**2))


def test_select_lags_spaces_its_candidates_by_the_delay():
    x = processes.ar2(200, 0)
    x[::2] = np.nan
    assert ls.select_lags(x, 3, delay=2).candidates == (2, 4, 6)


def test_at_the_length_needed_the_gain_is_positive_19_times_in_20():
    rng = np.random.default_rng(0)
    blocks = uncertainty.block_means(rng.normal(0.1, 1, (1, 200_000)))[0]
    length = round(uncertainty.rows_needed(blocks, 200_000))
    wins = rng.normal(0.1, 1, (4000, length)).mean(axis=1) > 0
    assert wins.mean() == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("window", [np.hanning, np.ones])
def test_neighbours_in_time_give_nothing_away(window):
    x = processes.smoothed(1500, 0, window)
    assert ls.select_order(x, delay=30).order == 0
    assert ls.select_order(x, delay=30, theiler=0).order == 10
    assert ls.select_lags(x, 5, delay=30).lags == ls.select_lags(x, 5, horizon=30).lags == []
    assert np.nanvar(x - ls.KernelAR(10, delay=30).fit(x).predict(x)) > 0.9 * x.var()


def test_a_kernel_does_not_beat_a_random_walks_own_noise():
    x = processes.white(500, 0).cumsum()
    assert np.nanvar(x - ls.KernelAR(6).fit(x).predict(x)) > np.diff(x).var()


@pytest.mark.parametrize(("process", "order"), [(processes.ar4, 4), (processes.lags_1_4_and_5, 5)])
def test_a_linear_fit_has_its_chance(process, order):
    runs = [ls.select_order(process(250, seed), rng=0) for seed in range(20)]
    assert [run.order for run in runs].count(order) >= 18
    assert all(order in run.plausible and isinstance(run.model, ls.AR) for run in runs)
    for alone in {"penalty": False}, {"bandwidth": 0.5}:
        assert isinstance(ls.select_order(process(250, 0), **alone).model, ls.KernelAR)


def test_select_lags_returns_a_linear_fit_that_wins():
    found = ls.select_lags(processes.lags_1_4_and_5(250, 0), 6)
    assert (found.lags, str(found.model)) == ([1, 4, 5], "AR([1, 4, 5])")
    assert found.linear < found.cv == found.ranking[1, 4, 5]


def test_drivers_join_each_order():
    rain = processes.white(402, 1)
    x, exog = np.cos(2 * rain[:-2]) + 0.2 * processes.white(400, 2), {"rain": rain[2:]}
    found = ls.select_order(x, 3, exog=exog)
    assert set(found.model.lags) == {1, 2, ("rain", 1), ("rain", 2)}
    assert np.nanmean((x - found.model.predict(x, exog=exog)) ** 2) == pytest.approx(
        found.cv[2], rel=0.02
    )
