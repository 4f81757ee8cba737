import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.neighbors import KNeighborsRegressor
from statsmodels.tsa.ar_model import AutoReg

import lagspace as ls
from lagspace.bootstrap import surrogates
from lagspace.bootstrap.loops import Loop, Loops
from tests import processes

X = ls.datasets.henon_sum(512, rng=1)


def test_the_figures_follow_from_the_replicates():
    test = ls.significance(X, ls.AR(6), "xi1", n_resamples=200, rng=0)["xi1"]
    null = test.null_distribution
    assert test.statistic == ls.indicators(X, ls.AR(6).fit(X).predict(X), 1).xi[1]
    assert test.sigma == pytest.approx((test.statistic - null.mean()) / null.std())
    assert test.v == np.sum(null > test.statistic)
    assert test.pvalue == (1 + np.sum(null >= test.statistic)) / 201


def test_tables_1_to_3_over_many_draws():
    names = ["residual_delta1", "rho1", "xi1", "phi"]
    draws = [
        ls.significance(
            ls.datasets.henon_sum(512, rng=seed), ls.AR(6), names, n_resamples=64, rng=0
        )
        for seed in range(40)
    ]
    medians = np.median([each.to_frame()[["statistic", "sigma"]] for each in draws], axis=0)
    np.testing.assert_allclose(medians[:, 0], [0.011, 0.064, 0.058, 0.144], atol=0.015)
    np.testing.assert_allclose(medians[:, 1], [0.8, 4.1, 2.8, 0.2], atol=0.7)


@pytest.mark.parametrize("null", ["recursive", "shuffle", "phase", "iaaft"])
def test_each_replicate_is_refitted_and_scored_like_the_data(null):
    def refitted(x, fitted):
        return ls.Indicator("r", extra="x2")(x, ls.AR(2).fit(x).predict(x))

    found = ls.significance(
        X, ls.AR(2), {"a": "rho2", "b": refitted}, null=null, n_resamples=20, rng=0
    )
    np.testing.assert_allclose(found["a"].null_distribution, found["b"].null_distribution)


@pytest.mark.parametrize("null", ["fixed", "wild"])
def test_residual_nulls_keep_the_lags_and_refit(null):
    seen = []
    ls.significance(
        X, ls.AR(1), lambda x, f: seen.append((x, f)) or x[-1], null=null, n_resamples=5
    )
    (_, fitted), *replicates = seen
    for x, refitted in replicates:
        errors, own = (x - fitted)[1:], (X - fitted)[1:]
        same = np.sort if null == "fixed" else np.abs
        np.testing.assert_allclose(same(errors), same(own), atol=1e-12)
        assert not np.allclose(errors, own)
        np.testing.assert_allclose(refitted[1:], np.polyval(np.polyfit(X[:-1], x[1:], 1), X[:-1]))


@pytest.mark.parametrize("n", [200, 201])
def test_surrogates_keep_what_they_should(n):
    x, rng = np.exp(processes.ar2(n, 0) / 2), np.random.default_rng(0)
    spectrum = np.abs(np.fft.rfft(x))
    phase, iaaft = surrogates.phase_randomized(x, rng, 3), surrogates.iaaft(x, rng, 3)
    np.testing.assert_allclose(np.abs(np.fft.rfft(phase)), [spectrum] * 3)
    np.testing.assert_array_equal(np.sort(iaaft), [np.sort(x)] * 3)
    assert np.linalg.norm(np.abs(np.fft.rfft(iaaft)) - spectrum) < 0.2 * np.linalg.norm(
        spectrum[1:]
    )
    assert np.abs(np.corrcoef([x, *phase, *iaaft])[0, 1:]).max() < 0.5


def test_chaos_is_more_than_filtered_noise():
    found = ls.significance(
        ls.datasets.henon(300, rng=0), None, "delta1", null="iaaft", n_resamples=99
    )
    assert found["delta1"].pvalue == 0.01


def test_diverging_replicates_are_redrawn_or_refused():
    model = ls.Polynomial("x1^2 + x2")
    x = ls.datasets.henon(500, noise=0.014, rng=0)
    found = ls.significance(x, model, "rho1", n_resamples=200, rng=0)
    assert found.redrawn > 0
    assert np.isfinite(found["rho1"].null_distribution).sum() == 200
    with pytest.raises(ValueError, match="null='fixed'"):
        ls.significance(x + 0.1 * processes.white(500, 0), model, "rho1", rng=0)


@pytest.mark.parametrize("null", ["recursive", "fixed"])
def test_rounded_data_keeps_the_level(null):
    runs = [
        ls.significance(
            processes.rounded(processes.ar2(300, seed)),
            ls.AR(2),
            ["rho1", "xi2"],
            null=null,
            n_resamples=39,
            rng=seed,
        )
        for seed in range(150)
    ]
    assert all(run.dither for run in runs)
    assert np.mean([run.to_frame()["pvalue"] <= 0.05 for run in runs]) < 0.09


def test_xi_of_an_ar1_is_left_out():
    with pytest.warns(UserWarning, match="untestable"):
        found = ls.significance(X, ls.AR(1), ["xi1", "xi2"], n_resamples=30)
    assert np.isnan(found["xi1"].pvalue)
    assert np.isfinite(found["xi2"].pvalue)


def test_other_models_where_the_null_makes_sense():
    def pvalue(model, **options):
        return ls.significance(X, model, "rho1", n_resamples=49, rng=0, **options)["rho1"].pvalue

    predictions = ls.AR(2).fit(X).predict(X)
    line = ls.Function(lambda past, a, b: a + b * past[:, 1], 2, [0, 0])
    assert pvalue(AutoReg(X, 2).fit()) == pvalue(line) == pvalue(predictions, null="fixed") == 0.02
    with pytest.raises(ValueError, match="Use null='fixed'"):
        pvalue(predictions)
    with pytest.raises(ValueError, match="residuals are constant"):
        pvalue(X, null="fixed")


def test_dithering_does_not_let_a_fitted_model_see_its_own_rows():
    x = processes.white(400, 0).round(1)
    memoriser = ls.Regressor(KNeighborsRegressor(1), 3).fit(x)
    assert ls.significance(x, memoriser, "phi", null="fixed", n_resamples=9)["phi"].statistic < 0.1
    assert np.nanstd(x - memoriser.predict(x.astype("f4"))) > 1


def test_a_users_statistic_is_tested_on_both_sides():
    def entropy(x, fitted):
        return ls.sample_entropy(x)

    def tested(**options):
        x, wanted = ls.datasets.henon(300, rng=0), [entropy, "delta1"]
        return ls.significance(x, None, wanted, null="iaaft", n_resamples=39, rng=0, **options)

    assert tested().conclusion.startswith("delta1 is higher, and entropy is lower than the null")
    expected = {None: [2, 1], "greater": [40, 1], "less": [1, 40], "two-sided": [2, 2]}
    for alternative, ranks in expected.items():
        assert [40 * test.pvalue for test in tested(alternative=alternative).values()] == ranks
    with pytest.raises(ValueError, match="alternative must be one of"):
        tested(alternative="lower")


def test_the_options_reach_the_data_and_every_replicate():
    options = {"mu": 0.7, "delay": 2, "theiler": 30}
    wanted = {"named": "delta4", "plain": lambda x, fitted: ls.delta(x, 2, **options)[4]}
    named, plain = ls.significance(
        X, None, wanted, null="shuffle", n_resamples=5, **options
    ).values()
    assert named.statistic == pytest.approx(plain.statistic)
    np.testing.assert_allclose(named.null_distribution, plain.null_distribution)


def test_phase_surrogates_keep_the_mean():
    batch = surrogates.phase_randomized(X + 5, np.random.default_rng(0), 20)
    np.testing.assert_allclose(batch.mean(axis=1), X.mean() + 5)


def test_a_recursive_replicate_remembers_across_its_gaps():
    def across(x, fitted):
        assert np.isnan(x[::4]).all()
        return np.corrcoef(x[3:-2:4], x[5::4])[0, 1]

    x = processes.ar1(2000, 0, 0.9)
    x[::4] = np.nan
    found = ls.significance(x, ls.AR(1), across, n_resamples=20, rng=0)["across"]
    assert found.null_mean == pytest.approx(0.81, abs=0.05)


@pytest.mark.parametrize("null", ["phase", "iaaft"])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_neither_gaps_nor_unmatched_ends_roughen_a_surrogate(null, gaps):
    def sigma(seed):
        x = processes.with_gaps(processes.linear(500, seed, [1.8, -0.81]), seed, gaps)
        found = ls.significance(x, None, "delta1", null=null, n_resamples=19, rng=seed)
        return found["delta1"].sigma

    assert abs(np.mean([*map(sigma, range(25))])) < 0.7


def test_a_surrogate_keeps_the_memory_of_a_series_with_every_other_value_missing():
    x = processes.ar1(800, 0, 0.9)
    x[::2] = np.nan
    found = ls.significance(x, None, "delta2", delay=2, null="phase", n_resamples=19, rng=0)
    assert abs(found["delta2"].sigma) < 2.5


def test_a_loop_draws_a_gap_as_the_ar_would():
    x, rng = processes.ar1(5000, 0, 0.8), np.random.default_rng(0)
    times = np.delete(np.arange(5000), 100)
    loops = Loops([Loop.of(x[times], times)]).draw(rng, 500)
    np.testing.assert_allclose(loops[0, times], x[times], atol=1e-12)
    assert loops[:, 100].mean() == pytest.approx(0.8 * (x[99] + x[101]) / 1.64, abs=0.15)
    assert loops[:, 100].var() == pytest.approx(1 / 1.64, rel=0.2)


@pytest.mark.parametrize("null", ["phase", "iaaft"])
def test_a_surrogate_keeps_each_trial_and_gap(null):
    trials = [processes.with_gaps(X, 0), X[:90] + 50, X[:1], X[:3], np.ones(30), np.sin(range(99))]

    def compared(x, fitted):
        for mine, given in zip(x, trials, strict=True):
            np.testing.assert_array_equal(np.isnan(mine), np.isnan(given))
            if null == "iaaft":
                np.testing.assert_array_equal(np.sort(mine), np.sort(given))
        return x[1].mean() + x[1][0] / 100

    found = ls.significance(trials, None, compared, null=null, n_resamples=5, rng=0)
    assert found["compared"].null_mean == pytest.approx(found["compared"].statistic, abs=0.5)


@pytest.mark.parametrize("null", ["phase", "iaaft"])
def test_trials_drawn_together_keep_their_own_level_and_memory(null):
    rng = np.random.default_rng(0)
    slopes = [0.8, -0.8] * 6
    trials = [10 * k + lfilter([1], [1, -a], rng.normal(size=120)) for k, a in enumerate(slopes)]
    trials[2][40] = trials[4][70] = np.nan
    drawn = []
    keep = lambda x, _: drawn.append(x) or rng.random()  # noqa: E731
    ls.significance(trials, None, {"kept": keep}, null=null, n_resamples=9, rng=0)
    for replicate in drawn[1:]:
        for trial, surrogate, slope in zip(trials, replicate, slopes, strict=True):
            centred = surrogate - np.nanmean(trial)
            assert abs(np.nanmean(centred)) < 1
            assert np.nanmean(centred[1:] * centred[:-1]) / np.nanvar(centred) / slope > 0.5
            if null == "iaaft":
                np.testing.assert_array_equal(np.sort(surrogate), np.sort(trial))
