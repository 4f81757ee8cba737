"""Ordinary series on which a verdict is easily wrong."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import lagspace as ls
from tests import processes, verdicts
from tests.processes import ar1, white

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def check(x, model=None, exog=None, rng=0, **options):
    return ls.check(x, model, exog=exog, rng=rng, **{"n_resamples": 199, **options})


@pytest.mark.parametrize(
    "name",
    [
        "5% ones",
        "10% wet days",
        "lognormal, σ = 2",
        "rounded",
        "dummy regression of noise",
        "KernelAR of sign(x1) + e",
        "fivefold noise in the last fifth",
        "random walk, five others as drivers",
    ],
)
def test_awkward_correct_models_seldom_fail(name):
    make, independent = verdicts.CORRECT[name]
    runs = [check(*make(200, seed), rng=seed, n_resamples=19) for seed in range(25)]
    assert sum(run.mean.rejected for run in runs) <= 4
    assert sum(run.dependence.rejected for run in runs) <= 4 or not independent


@pytest.mark.parametrize("seed", range(4))
def test_the_blocks_of_a_long_sparse_series_add_up_to_no_dependence(seed):
    x = np.random.default_rng(seed).poisson(0.002, 20_000)
    assert ls.check(x, ls.AR(3), n_resamples=199, rng=seed).dependence.pvalue > 0.01


def test_one_event_decides_nothing():
    with pytest.warns(UserWarning, match="too few events"):
        found = ls.check(1.0 * (np.arange(500) == 200), ls.AR(3), rng=0)
    assert np.isnan([found.mean.pvalue, found.dependence.pvalue]).all()


def test_round_off_is_no_spread():
    found = ls.check(1.0 * np.isin(np.arange(500), [90, 200, 410]), ls.AR(3), rng=0)
    assert max(found.dependence.effect.values()) < 10


def test_a_grid_is_not_taken_for_dependence():
    assert not check(np.round(processes.ar2(3000, 0) / 1.5), ls.AR(2)).dependence.rejected


@pytest.mark.parametrize("name", ["TAR", "SGN", "bilinear", "NLMA", "LSTAR", "EXPAR"])
def test_the_classical_alternatives_are_found(name):
    assert sum(check(*verdicts.WRONG[name](seed)).mean.rejected for seed in range(5)) >= 4


@pytest.mark.parametrize("name", verdicts.PLANTED)
def test_a_planted_lag_is_named_alone(name):
    case, lag = verdicts.PLANTED[name](0)
    found = check(*case, n_resamples=99)
    assert (found.mean.lags, found.outliers) == ([lag], 0)


@pytest.mark.parametrize("ones", [[3], [30, 31], [10, 40, 45]])
def test_too_few_events_are_called_that(ones):
    assert "too few events to tell" in check(np.isin(np.arange(60), ones)).conclusion


def test_a_spread_that_falls_is_found():
    z, e = np.random.default_rng(0).normal(size=(2, 1000))
    found = check(e / (1 + 3 * (np.abs(np.roll(z, 1)) > 1)), exog={"z": z})
    assert (found.mean.rejected, found.dependence.lags) == (False, [("z", 1)])
    assert "log" not in str(found)


def test_dependence_uses_every_row_so_the_seed_hardly_matters():
    x = verdicts.recursion(lambda x1, x2, x3, e, e1, e2: e * (1 + 0.08 * x1**2) ** 0.5, 10_000, 0)
    found = check(x, ls.AR(0)).dependence
    assert (found.lags, found.rows) == ([1], 9996)
    pvalues = [check(white(3000, 3), ls.AR(0), rng=seed).dependence.pvalue for seed in range(4)]
    assert np.ptp(pvalues) < 0.15


def test_a_log_is_advised_only_for_amounts():
    amounts = np.exp(ar1(600, 0, 0.5) / 2)
    model = ls.Function(lambda past: np.exp(1 / 8) * past[:, 0] ** 0.5, 1)
    assert "a log or root" in " ".join(check(amounts, model).details)


def test_growth_drives_unemployment():
    data = sm.datasets.macrodata.load_pandas().data
    growth = {"growth": 100 * np.log(data["realgdp"]).diff()}
    assert ("growth", 1) in check(data["unemp"].diff(), ls.AR(2), growth).mean.lags


def test_trials_that_differ_are_named_as_that():
    trials = [ar1(60, k, 0.5) + [0, 1, -1, 5][k % 4] * (k != 7) for k in range(10)]
    found = check(trials, ls.AR(1))
    assert [(each.kind, each.where) for each in found.mean.patterns] == [("trials", 3)]
    assert (found.mean.lags, "the trials differ" in found.conclusion) == ([], True)
    unlike = check([ar1(100, k, 0.8 * (k % 2)) for k in range(8)], ls.AR(1))
    assert [each.kind for each in unlike.mean.patterns] == ["trial dynamics"]


@pytest.mark.parametrize(("kind", "memory", "level"), [("dynamics", 0, 0), ("level", 0.8, 20)])
def test_a_change_is_named_and_dated(kind, memory, level):
    def is_right(seed):
        x = np.append(ar1(250, seed, 0.8), level + ar1(150, [seed, 1], memory))
        found = check(pd.Series(x, range(1600, 2000)))
        named = [(each.kind, each.where) for each in found.mean.patterns] + found.mean.lags
        return (
            named == [(kind, pytest.approx(1850, abs=15))] and f"{named[0][1]}" in found.conclusion
        )

    assert sum(map(is_right, range(8))) >= 6


def test_the_default_lags_reach_a_cycle():
    x = 3 * np.sin(np.arange(300) * np.pi / 10) + white(300, 0)
    assert check(x, ls.AR(1), n_resamples=19).lags[:20] == tuple(range(1, 21))


def test_a_kernel_passes_only_with_enough_lags_and_a_fair_bandwidth():
    x = ls.datasets.cubic_henon(600, rng=0) + 0.01 * white(600, 0)
    assert 3 in check(x, ls.KernelAR(2)).mean.lags
    assert 1 in check(processes.ar2(300, 0), ls.KernelAR(2, bandwidth=5)).mean.lags


@pytest.mark.parametrize("offset", [1e5, 1e9])
def test_an_offset_changes_nothing(offset):
    x, model = processes.noisy_henon(400, 0), ls.Polynomial(lags=2, degree=3)
    near, far = check(x, model), check(x + offset, model)
    assert far.rmse == pytest.approx(near.rmse, rel=1e-3)
    assert not far.mean.rejected


def test_a_tiny_fault_is_called_negligible():
    found = check(processes.planted(40_000, 0, size=0.07), ls.AR(2), n_resamples=19, lags=3)
    assert found.mean.rejected
    assert "negligible" in found.conclusion


def test_a_long_table_is_cut_to_the_lags_that_matter():
    found = check(processes.planted(400, 0), ls.AR(2), lags=32)
    assert len(found.to_frame()) == 32
    assert len(str(found).splitlines()) < 25
    assert "\n3 " in str(found)


def test_the_frame_is_indexed_by_driver_and_lag():
    found = check(*verdicts.with_driver(200, 0))
    frame = found.to_frame()
    assert frame.loc[("z", 2), "mean_pvalue"] == found.mean.pvalues["z", 2]
    assert frame.loc["x"].index.tolist() == [1, 2, 3, 4, 5]
    assert "('" not in frame.to_latex(escape=True)


def test_compare_tests_the_difference_of_the_errors():
    models = {"one": ls.AR(1), "two": ls.AR(2), "three": ls.AR(3)}
    pvalues = ls.compare(processes.ar2(1000, 0), models, n_resamples=19).error_pvalues
    assert pvalues["one"] < 0.01
    assert np.isnan(pvalues["two"]) != np.isnan(pvalues["three"])
    assert np.nanmax([pvalues["two"], pvalues["three"]]) > 0.05


def test_a_model_of_the_log_is_checked_there_and_scored_in_the_series_units():
    x = np.exp(ar1(500, 0, 0.7) / 2)
    logged = ls.Polynomial("log(x1)")
    found = ls.compare(x, {"log": logged, "plain": ls.AR(1)}, n_resamples=199, rng=0)
    assert found["log"].mean.pvalues == check(np.log(x), ls.AR(1)).mean.pvalues
    assert found["log"].rmse == pytest.approx(found["plain"].rmse, rel=0.05)


def test_regular_gaps_leave_the_lags_that_step_over_them():
    x = processes.ar2(600, 0)
    monthly = check(np.where(np.arange(600) % 12, x, np.nan), ls.AR([1, 12]))
    assert 2 in monthly.mean.lags
    alternate = np.column_stack([x, np.full(600, np.nan)]).ravel()
    assert check(alternate, ls.AR(2, delay=2), delay=2).lags == (2, 4, 6, 8, 10)


def test_errors_that_overlap_are_no_fault():
    runs = [check(ar1(600, seed, 0.9), ls.AR(1, delay=5), delay=5) for seed in range(10)]
    assert sum(run.mean.rejected for run in runs) <= 2


@pytest.mark.parametrize("model", [None, ls.AR(1)])
def test_one_odd_trial_is_named(model):
    found = check([ar1(50, k, 0.5) + 3 * (k == 3) for k in range(10)], model).mean
    assert ([(each.kind, each.where) for each in found.patterns], found.lags) == (
        [("trials", 3)],
        [],
    )


def test_a_level_that_comes_back_is_named():
    bump = 4 * (np.abs(np.arange(400) - 200) < 50)
    runs = [check(ar1(400, seed, 0.5) + bump, ls.AR(1)).mean for seed in range(8)]
    dates = [run.patterns[0].where for run in runs if run.patterns and not run.lags]
    assert sum(abs(date - 150) < 5 for date in dates) >= 4


def test_a_lasting_change_of_spread_is_not_called_volatility():
    [change] = check(white(400, 0) * (1 + 2 * (np.arange(400) >= 200))).dependence.patterns
    assert (change.where, change.size) == (pytest.approx(200, abs=10), pytest.approx(3, rel=0.2))
    assert not check(verdicts.garch(1000, 0), ls.AR(2)).dependence.patterns


def test_a_model_does_not_lose_to_its_own_predictions():
    x = ar1(300, 0, 0.5)
    models = {"model": ls.AR(1), "in sample": ls.AR(1).fit(x).predict(x)}
    assert ls.compare(x, models, n_resamples=19).error_pvalues["model"] > 0.5


def test_a_dozen_jumps_are_enough_and_their_lag_is_tested():
    assert check(verdicts.jumps(2000, 107), ls.AR(1)).mean.lags == [3]
    e = white(2000, 0)
    assert check(e + 15 * (np.roll(e, 9) < -2.3), ls.AR(0)).mean.lags == [9]


def test_thinning_keeps_enough_of_a_series_rare_events():
    x, times = np.zeros(40_000), np.random.default_rng(0).choice(39_000, 60, replace=False)
    x[times] = x[times + 3] = 1
    found = check(x, ls.AR(1), max_rows=4000)
    assert 3 in found.mean.lags
    assert found.events > 80
    assert check(white(40_000, 0), ls.AR(1), max_rows=4000).rows == 4000
    with pytest.warns(UserWarning, match="too few events"):
        ls.select_order(x, 3, max_rows=100)
