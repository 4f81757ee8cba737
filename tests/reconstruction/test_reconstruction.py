import numpy as np
import pytest
import statsmodels.api as sm

import lagspace as ls
from lagspace.reconstruction.line import robust_line
from tests import processes

LORENZ = ls.datasets.lorenz(4096, beta=1.6, rng=0)
B1 = ls.Polynomial("x1^2 + x2 + x3^3")


def fresh_score(space):
    fresh = ls.datasets.lorenz(6000, beta=1.6, rng=1)
    return ls.conditional_probability(fresh, space.transform(fresh), mu=0.05).value


def test_the_space_beats_the_papers_even_with_an_outlier():
    x = LORENZ.copy()
    x[1000] += 100 * x.std()
    space = ls.optimize_space(x, n_directions=2, rng=0)
    assert fresh_score(space) > 0.8
    assert space.held_out[2] > space.plain[2] + 0.2
    assert space.delta[2] == 1 - space.held_out[1] / space.held_out[2]


def test_joint_directions_beat_those_found_in_turn():
    apart, joint = (
        ls.optimize_space(LORENZ[:2000], n_directions=2, joint=j, rng=0) for j in (False, True)
    )
    assert joint.training[2] > apart.training[2]


def test_a_complete_search_space_needs_one_direction():
    space = ls.optimize_space(ls.datasets.henon(1500, rng=0), ls.Polynomial("x1^2 + x2"), rng=0)
    np.testing.assert_allclose(space.coefficients, [[1, -0.3 / 1.4]], atol=0.003)
    assert space.formulas[0].startswith("y1 = 1 x1^2 - 0.21")


def test_white_noise_has_no_useful_direction():
    x = processes.white(500, 0)
    space = ls.optimize_space(x, rng=0)
    assert space.transform(x).shape == (500, 0)
    assert space.conclusion.startswith("No useful direction")
    forced = ls.optimize_space(x, n_directions=2, rng=0)
    assert forced.training[2] > 2 * forced.held_out[2]


def test_transform_uses_only_the_past():
    x = LORENZ[:600].copy()
    space = ls.optimize_space(x, 3, n_directions=1, rng=0)
    before = space.transform(x)
    assert before[10] == pytest.approx(space.coefficients @ x[[9, 8, 7]])
    x[300:] = 0
    np.testing.assert_array_equal(space.transform(x)[:301], before[:301])
    assert np.isnan(before[:3]).all()


def test_oversampled_data_gets_a_theiler_window():
    assert (
        ls.optimize_space(ls.datasets.lorenz(2000, step=0.01, rng=0), 2, n_directions=1).theiler
        > 15
    )


@pytest.mark.parametrize("criterion", ["phi", "xi", "rho"])
def test_equation_b1_is_recovered_through_outliers(criterion):
    x, truth = processes.with_outliers(ls.datasets.cubic_henon(2500, rng=0), 0), [1, -1.4, 0.3, 0.2]
    model = ls.fit_model(x, B1, criterion=criterion, rng=0)
    np.testing.assert_allclose([model.intercept, *model.coefficients], truth, atol=0.02)
    assert abs(B1.fit(x).coefficients[0] + 1.4) > 0.5
    assert not ls.check(x, model, n_resamples=19, max_rows=500).refitted


def test_a_functions_parameters():
    x = processes.with_outliers(ls.datasets.henon(1500, rng=0), 0)
    full = ls.Function(lambda p, a, b, c: a + b * p[:, 0] ** 2 + c * p[:, 1], 2, [0, 1, 0])
    np.testing.assert_allclose(ls.fit_model(x, full, rng=0).parameters, [1, -1.4, 0.3], atol=0.01)
    ratio = ls.fit_model(x, ls.Function(lambda p, a: p[:, 0] ** 2 - a * p[:, 1], 2, [0]), rng=0)
    found = [ratio.intercept, ratio.scale, *ratio.parameters]
    np.testing.assert_allclose(found, [1, -1.4, 0.3 / 1.4], atol=0.01)


def test_scan_gives_the_indicators_at_each_value():
    x = processes.noisy_henon(900, 0)
    model = ls.Polynomial("x1^2 + x2").fit(x)
    found = ls.scan(x, model, "x2", [0, model.coefficients[1], 0.6])
    expected = ls.indicators(x, model.predict(x), 2, mu=0.05)
    at_fit = found.phi[1], found.xi[2][1], found.rho[2][1]
    assert at_fit == pytest.approx((expected.phi, expected.xi[2], expected.rho[2]))
    assert found.best == model.coefficients[1]
    with pytest.raises(ValueError, match="no parameter 'x3'"):
        ls.scan(x, model, "x3", [0])


@pytest.mark.parametrize("share", [0.03, 0.15])
def test_independent_rainfall_has_no_direction(share):
    rng = np.random.default_rng(0)
    rain = np.where(rng.random(600) < share, rng.gamma(1, 5, 600), 0)
    assert ls.optimize_space(rain, 2, rng=0).n_directions == 0
    assert np.abs(ls.fit_model(rain, ls.AR(2), rng=0).coefficients).max() < 0.1


def test_the_robust_line_is_statsmodels_biweight():
    f = processes.white(500, 0)
    target = processes.with_outliers(2 - 3 * f + processes.shocks(300, 1, "t3"), 0, 0.1)
    theirs = sm.RLM(target, sm.add_constant(f), sm.robust.norms.TukeyBiweight()).fit()
    np.testing.assert_allclose(robust_line(f, target), theirs.params, rtol=1e-4)


@pytest.mark.parametrize("criterion", ["xi", "rho"])
def test_a_criterion_lowers_its_own_indicator(criterion):
    def largest(criterion_used):
        model = ls.fit_model(x, ls.AR(2), criterion=criterion_used, mu=0.3, theiler=0, rng=0)
        found = ls.indicators(x, model.predict(x), 2, mu=0.3)
        return np.abs([*getattr(found, criterion).values()]).max()

    x = processes.ar2(400, 0)
    assert largest(criterion) < largest("phi")


def test_a_scan_ignores_the_models_scale():
    x = processes.noisy_henon(400, 0)
    models = (
        ls.Function(lambda p, a, k=k: k * (p[:, 0] ** 2 - a * p[:, 1]), 2, [0]) for k in (1, -4)
    )
    first, second = (ls.scan(x, model, "a", [0.1, 0.2], mu=0.2).to_frame() for model in models)
    np.testing.assert_allclose(first, second)


def test_a_driver_has_its_own_radius_in_a_scan():
    rain = 1000 * processes.white(400, 1)
    x, exog = processes.ar1(400, 0, 0.5) + np.roll(rain, 2) / 1000, {"rain": rain}
    model = ls.AR([1, ("rain", 2)]).fit(x, exog=exog)
    found = ls.scan(x, model, "rain[2]", model.coefficients[1], exog=exog, mu=0.4)
    expected = ls.indicators(x, model.predict(x, exog=exog), 2, exog=exog)
    assert found.xi["rain", 2] == pytest.approx(expected.xi["rain", 2], abs=0.003)


def test_the_default_radius_suits_the_length_and_the_noise():
    short = ls.optimize_space(np.sqrt(ls.datasets.sunspots().to_numpy()[:120]), 2, rng=0)
    assert (short.mu, short.useful > 0) == (0.42, True)
    noisy = ls.optimize_space(processes.ar1(1100, 0, 0.7), 1, rng=0)
    assert (noisy.mu, noisy.useful) == (0.6, 1)
