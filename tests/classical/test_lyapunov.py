import numpy as np
import pytest
from scipy.integrate import odeint
from sklearn.ensemble import ExtraTreesRegressor
from statsmodels.tsa.ar_model import AutoReg

import lagspace as ls
from lagspace.classical.dynamics import SparseProcess
from lagspace.smoothing.process import GaussianProcess, Kernel
from tests import processes

HENON, TIME = ls.datasets.henon(3000, rng=0), np.arange(1000)


def logistic(n, rate):
    x = [0.3]
    for _ in range(n + 100):
        x.append(rate * x[-1] * (1 - x[-1]))
    return np.array(x[-n:])


def rossler(n, step, c=5.7):
    def flow(s, _):
        return -s[1] - s[2], s[0] + 0.2 * s[1], 0.2 + s[2] * (s[0] - c)

    return odeint(flow, [1, 1, 0], step * np.arange(n + 400))[-n:, 0]


def noisy(x, share=0.02):
    return x + share * x.std() * processes.white(len(x), 1)


@pytest.mark.parametrize(
    ("make", "truth"),
    [
        (lambda: HENON, 0.419),
        (lambda: logistic(3000, 4), np.log(2)),
        (lambda: ls.datasets.lorenz(5000, rng=0), 0.0906),
        (lambda: ls.datasets.lorenz(5000, step=0.02, rng=0), 0.0181),
        (lambda: rossler(5000, 0.5), 0.0357),
    ],
)
def test_published_exponents(make, truth):
    x = make()
    for series, tolerance in (x, 0.05), (noisy(x), 0.15):
        found = ls.lyapunov(series, rng=0)
        assert found.exponent == pytest.approx(truth, rel=tolerance)
        assert found.chaotic
        assert 0 < found.interval[0] < truth < found.interval[1]


@pytest.mark.parametrize(
    "x",
    [
        processes.white(500, 0),
        processes.white(1000, 0).cumsum(),
        processes.smoothed(1000, 0),
        np.sin(0.3 * TIME),
        np.sin(2 * np.pi * TIME / 12),
        np.exp(np.sin(0.3 * TIME) + np.sin(0.3 * 2**0.5 * TIME)),
        logistic(500, 3.55),
        noisy(rossler(1000, 0.3, c=3.5)),
        0.1234 * TIME % 1,
    ],
)
def test_what_is_not_chaos_is_not_called_so(x):
    found = ls.lyapunov(x, rng=0)
    assert found.interval[0] < 0
    assert found.conclusion.startswith("No evidence")


def test_growth_is_not_chaos():
    found = ls.lyapunov(ls.AR(1).fit(1.05 ** TIME[:300]))
    assert found.exponent == pytest.approx(np.log(1.05))
    assert not found.chaotic


@pytest.mark.parametrize(
    "x", [processes.with_gaps(HENON, 0, 0.2), list(HENON.reshape(-1, 30)[::-1]), 1e-6 * HENON + 5]
)
def test_gaps_trials_and_units_change_little(x):
    assert ls.lyapunov(x, rng=0).exponent == pytest.approx(0.419, rel=0.06)


def test_an_oversampled_flow_with_gaps():
    x = processes.with_gaps(ls.datasets.lorenz(5000, step=0.02, rng=0), 0)
    assert ls.lyapunov(x, rng=0).exponent == pytest.approx(0.0181, rel=0.1)


@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (ls.Polynomial("x1^2 + x2"), 0.03),
        (ls.Function(lambda past, a: 1 - a * past[:, 0] ** 2 + 0.3 * past[:, 1], 2, [1.3]), 0.03),
        (ls.KernelAR(2), 0.05),
        (ls.Regressor(ExtraTreesRegressor(5, random_state=0), 2), 0.05),
    ],
)
def test_a_fitted_model_of_any_kind(model, tolerance):
    trials = [processes.with_gaps(HENON[:1500], 0, 0.02), HENON[1500:]]
    found = ls.lyapunov(model.fit(trials), rng=0)
    assert found.exponent == pytest.approx(0.419, rel=tolerance)
    assert found.exponent == pytest.approx(ls.lyapunov(trials, model, rng=0).exponent, rel=0.01)


@pytest.mark.parametrize("lags", [[1], [1, 2], [2, 6], [1, 4, 5]])
def test_a_linear_models_exponent_is_its_largest_root(lags):
    x = processes.lags_1_4_and_5(3000, 0)
    polynomial = np.eye(max(lags) + 1)[0]
    polynomial[lags] = -ls.AR(lags).fit(x).coefficients
    truth = np.log(np.abs(np.roots(polynomial)).max())
    for model in ls.AR(lags), AutoReg(x, lags).fit():
        assert ls.lyapunov(x, model).exponent == pytest.approx(truth, abs=3e-3)


def test_thresholds_have_no_slope_and_drivers_are_held():
    x = processes.ar1(500, 0, 0.6).round()
    model = ls.Polynomial("x1 + (x1>0) + rain[1]").fit(x, exog={"rain": processes.white(500, 1)})
    slope = model.coefficients[model.names.index("x1")]
    assert ls.lyapunov(model).exponent == pytest.approx(np.log(slope), abs=1e-6)
    assert ls.lyapunov(x, ls.AR(0)).exponent == -np.inf


def test_neighbours_diverge_at_the_exponents_rate():
    curve = ls.lyapunov(HENON, rng=0).divergence
    assert (curve[8] - curve[2]) / 6 == pytest.approx(0.419, rel=0.1)


def test_what_has_no_slopes_is_refused():
    with pytest.raises(ValueError, match="needs its slopes"):
        ls.lyapunov(HENON, HENON / 2)
    with pytest.raises(ValueError, match=r"AR\(2\).fit"):
        ls.lyapunov(ls.AR(2))


def test_the_jackknifes_gradients_are_those_of_fits_that_miss_a_fold():
    points = np.random.default_rng(0).normal(size=(80, 2))
    target, kernel = np.sin(points).sum(axis=1), Kernel(np.array([0.5, 0.8]), 1e-3)
    gradients = SparseProcess(points, target, kernel).gradients(points[:5])
    for fit, rows in (0, slice(None)), (1, slice(20, None)), (4, slice(60)):
        mean = GaussianProcess(points[rows], target[rows], kernel).predict
        rises = [mean(points[:5] + step) - mean(points[:5] - step) for step in 1e-5 * np.eye(2)]
        np.testing.assert_allclose(gradients[fit], np.transpose(rises) / 2e-5, atol=1e-5)


@pytest.mark.parametrize(
    "x", [np.exp(8 * np.cos(0.65 * TIME)), np.abs(np.sin(0.56 * TIME)), 0.618034 * TIME % 1]
)
def test_an_unstable_equation_does_not_make_a_cycle_chaotic(x):
    assert not ls.lyapunov(x, ls.Polynomial(lags=3, degree=3), rng=0).chaotic


def test_an_equation_that_is_unstable_off_the_attractor_is_steadied():
    found = ls.lyapunov(ls.datasets.lorenz(5000, rng=0), ls.Polynomial(lags=4, degree=3), rng=0)
    assert found.exponent == pytest.approx(0.0905, rel=0.25)
    assert found.interval[0] < 0.0905 < found.interval[1]
    assert "mimics" in str(found)


def test_an_exact_cycle_does_not_show_how_stable_it_is():
    x = logistic(1000, 3.835)[500:]
    low, high = ls.lyapunov(x, rng=0).interval
    assert low < np.log(np.abs(3.835 * (1 - 2 * x))).mean() < high


def test_a_long_series_is_not_judged_by_its_start():
    x = np.append(np.zeros(2500), ls.datasets.henon(40_000, rng=0))
    assert ls.lyapunov(x, max_rows=2000, rng=0).chaotic
