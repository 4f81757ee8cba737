"""The statistics of both verdicts, against their definitions."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize, stats

import lagspace as ls
from lagspace.checking import dependence, indicators, scores
from lagspace.checking.regression import Regression, noise_scale
from lagspace.checking.settings import Settings
from lagspace.checking.suspects import Trials
from lagspace.models import least_squares
from lagspace.series.inputs import as_recording
from lagspace.series.lags import consecutive
from lagspace.series.scale import robust_scale
from tests import plain, processes

X = processes.planted(300, 0)


def regression(x=X):
    recording, lags = as_recording(x), consecutive(3)
    table = recording.table(lags, recording.times(lags))
    return Regression(table, table.past[:, 0], table.past[:, :2])


@pytest.mark.parametrize("freedom", [1, 3, 8])
def test_surprise_is_the_chi_squared_tail(freedom):
    statistics = stats.chi2.isf([0.05, 1e-3, 1e-5], freedom)
    np.testing.assert_allclose(
        scores.surprise(statistics, freedom), -np.log([0.05, 1e-3, 1e-5]), rtol=0.1
    )


def test_a_score_test_is_the_robust_lagrange_multiplier_test(monkeypatch):
    fit, added = regression(), processes.lag_matrix(X, 3)[:, 3:] ** [1, 2]
    ols = sm.OLS(X[3:], sm.add_constant(fit.terms)).fit()
    rest = sm.OLS(added, sm.add_constant(fit.terms)).fit().resid
    weighted = rest.T * ols.resid / np.sqrt(1 - ols.get_influence().hat_matrix_diag)
    score = rest.T @ ols.resid
    expected = score @ np.linalg.solve(weighted @ weighted.T, score)

    monkeypatch.setattr(scores, "DISTRUST", 0)
    family = scores.Family([scores.Probe(added.T, 0.5, [0])], fit.basis, 1)
    found = family.observed(fit.residuals).item()
    assert found == pytest.approx(scores.surprise(expected, 2) + np.log(0.5), rel=1e-4)


def test_a_few_equal_residuals_are_no_evidence():
    events, after = np.arange(300) % 20 == 0, np.arange(300) % 20 == 1
    family = scores.Family(
        [scores.Probe(1.0 * after[np.newaxis], 1, [0])], np.full((300, 1), 300**-0.5), 1
    )
    assert family.observed(events - events.mean()).item() < -np.log(0.2)


LONG = {
    "plain": processes.planted(20_000, 0),
    "heavy tails": processes.ar2(20_000, 0, "t3"),
    "walk": processes.white(20_000, 0).cumsum(),
    "sparse": np.random.default_rng(0).poisson(0.01, 20_000).astype(float),
}


def alike(first, second):
    """Whether the largest evidence of two sets of replicates has the same distribution."""
    return stats.ks_2samp(first.max(axis=1), second.max(axis=1)).statistic < 0.1


@pytest.mark.parametrize("x", LONG.values(), ids=LONG)
def test_flipping_groups_of_rows_is_like_flipping_each(monkeypatch, x):
    fit = regression(x)
    tests = [scores.Probe(each.smooth, 1, [k]) for k, each in enumerate(fit.curves)]
    family = scores.Family(tests, fit.basis, 3)
    grouped = family.under_flips(fit.residuals)
    monkeypatch.setattr(scores, "GROUPS", len(x))
    each, rng = family.under_flips(fit.residuals), np.random.default_rng(0)
    assert len(grouped.sizes) < len(each.sizes)
    assert alike(grouped(rng, 999), each(rng, 999))


@pytest.mark.parametrize("name", ["plain", "heavy tails", "walk"])
def test_mixing_parts_of_shuffles_is_like_shuffling_afresh(monkeypatch, name):
    fit, settings = regression(LONG[name]), Settings(0.05, 999, 0, 1, 0, 0, 0)
    mixed = dependence.spread_evidence(fit, settings)
    monkeypatch.setattr(dependence, "MOST_PARTS", 1)
    fresh = dependence.spread_evidence(fit, settings)
    np.testing.assert_allclose(mixed[0], fresh[0], rtol=1e-3, atol=1e-2)
    assert alike(mixed[1:], fresh[1:])


@pytest.mark.parametrize("theiler", [0, 7])
def test_rho_and_xi_equal_their_double_loops(theiler):
    fit = regression()
    plan = indicators._plan(fit.table.lags, [True, False, True])
    block = indicators._Block(fit, slice(None), plan, theiler)
    errors = np.random.default_rng(0).permutation(fit.errors)
    r = sm.OLS(errors, sm.add_constant(fit.terms)).fit().resid
    x = X[3:] - fit.errors + r
    apart = np.abs(np.subtract.outer(*[np.arange(len(x))] * 2)) > theiler

    def close(column, mu):
        return plain.close(column, mu * robust_scale(np.sort(column)))

    expected = []
    for k, column in enumerate(fit.table.past.T):
        for mu in indicators.RADII:
            alike = plain.close(r, mu * noise_scale(fit.errors))
            expected.append(plain.indicator(alike, [apart], [close(column, mu)]))
        for mu in indicators.RADII * (k != 1):
            given = [apart, close(x - r, mu)]
            expected.append(plain.indicator(close(x, mu), given, [close(column, mu)]))
    np.testing.assert_allclose(block.score(r[np.newaxis])[0], expected)


def test_xi_is_part_of_the_dependence_verdict(monkeypatch):
    def pvalues():
        return ls.check(X, ls.AR(2), n_resamples=99, rng=0).dependence.pvalues

    with_xi = pvalues()
    monkeypatch.setattr(indicators, "xi", indicators.rho)
    assert pvalues() != with_xi


def test_the_noise_is_estimated_as_by_a_robust_regression():
    fit = regression(processes.ar2(2000, 0, "t3"))
    design, reach = sm.add_constant(fit.terms), 1.345 * noise_scale(fit.errors)
    robust = optimize.least_squares(
        lambda weights: fit.table.target - design @ weights, [0] * 3, loss="huber", f_scale=reach
    ).fun
    assert np.std(fit.errors - robust) < 0.05 * np.std(fit.residuals - robust)


def test_a_few_columns_fit_as_a_term_for_each_trial_does():
    fit, trials = regression(), np.arange(297) // 30
    suspect = Trials("trials", trials, np.ones(297), fit.residuals)
    form, _ = suspect.forms(fit.residuals, fit.basis)
    basis = least_squares.basis(np.column_stack([fit.terms, form.terms.T]))
    dummies = sm.OLS(X[3:], np.column_stack([fit.terms, np.eye(10)[trials]])).fit()
    np.testing.assert_allclose(basis @ (X[3:] @ basis), dummies.fittedvalues, atol=1e-9)


def test_the_error_is_left_out_and_the_spread_ratio_is_measured():
    table = processes.lag_matrix(X, 5)
    press = sm.OLS(table[:, 0], sm.add_constant(table[:, 1:3])).fit().get_influence().resid_press
    assert ls.check(X, ls.AR(2), n_resamples=19).rmse == pytest.approx(np.sqrt(np.mean(press**2)))
    z, e = np.random.default_rng(0).normal(size=(2, 4000))
    found = ls.check(e * (1 + 2 * (np.roll(z, 1) > 0)), ls.AR(0), exog={"z": z}, n_resamples=19)
    assert found.dependence.effect["z", 1] == pytest.approx(3, rel=0.15)
