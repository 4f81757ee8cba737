"""Series with a correct or a wrong model, for the tests of `check` and for its calibration.

A case is a series, its model, and perhaps its drivers. e is standard normal.
"""

import math

import numpy as np
import statsmodels.api as sm
from arch import arch_model
from numpy.random import default_rng
from scipy.signal import lfilter
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from statsmodels.tsa import api as tsa

import lagspace as ls
from tests import processes
from tests.processes import ar1, ar2, white


def recursion(step, n, seed):
    """x = step(x1, x2, x3, e, e1, e2)."""
    e, x = processes.shocks(n, seed).tolist(), [0.0] * 3
    for t in range(2, len(e)):
        x.append(step(x[-1], x[-2], x[-3], e[t], e[t - 1], e[t - 2]))
    return np.array(x[-n:])


def chain(draw, n, seed):
    """x = draw(generator, x1)."""
    rng, x = default_rng(seed), [1]
    for _ in range(n + 50):
        x.append(draw(rng, x[-1]))
    return np.array(x[-n:], float)


def filtered(noise, coefficient=0.5):
    return lfilter([1], [1, -coefficient], noise)


def sign(n, seed):
    return recursion(lambda x1, x2, x3, e, e1, e2: np.sign(x1) + e, n, seed)


def driven(n, seed, weights, memory=0):
    z = ar1(n, [seed, 1], memory)
    return filtered(lfilter([0, *weights], [1], z) + white(n, seed)), z


def seasonal(n, seed):
    return lfilter([1], [1, *[0] * 51, -0.7], white(n + 520, seed))[520:]


def jumps(n, seed):
    return recursion(lambda x1, x2, x3, e, e1, e2: 0.3 * x1 + e + 15 * (x3 < -2.4), n, seed)


def rain(n, seed):
    rng = default_rng(seed)
    return (rng.random(n) < 0.1) * rng.gamma(0.8, 5, n)


def binary_chain(n, seed):
    return chain(lambda rng, x1: rng.random() < 0.1 + 0.8 * x1, n, seed)


def case(process, model=None):
    return lambda n, seed: (process(n, seed), model)


def noise(draw, model=None):
    return lambda n, seed: (draw(default_rng(seed), n), model)


def fitted(process, fit):
    return lambda n, seed: (x := process(n, seed), fit(x))


def with_driver(n, seed):
    x, z = driven(n, seed, [0, 0.8])
    return x, ls.Polynomial("x1 + z[2]"), {"z": z}


def true_predictions(n, seed):
    x = filtered(default_rng(seed).lognormal(0, 1, n))
    return x, np.append(np.nan, 0.5 * x[:-1] + math.exp(0.5))


def walks(n, seed):
    x, *others = default_rng(seed).normal(size=(6, n)).cumsum(axis=1)
    return x, None, np.transpose(others)


AR1, AR2 = ls.AR(1), ls.AR(2)
FOREST = ls.Regressor(RandomForestRegressor(10, min_samples_leaf=5, max_samples=0.5), 2, n_folds=5)
#: Each with whether its noise is independent of the past.
CORRECT = {
    **{
        name: (case(lambda n, seed, name=name: ar2(n, seed, name), AR2), "garch" not in name)
        for name in processes.NOISES
    },
    "no model given": (case(ar2), True),
    "rounded": (case(lambda n, seed: processes.rounded(ar2(n, seed)), AR2), True),
    "10% gaps": (case(lambda n, seed: processes.with_gaps(ar2(n, seed), seed), AR2), True),
    "twenty trials": (case(lambda n, s: [ar2(n // 20, [s, k]) for k in range(20)], AR2), True),
    "nonlinear": (case(processes.noisy_henon, ls.Polynomial("x1^2 + x2")), True),
    "a driver": (with_driver, True),
    "fixed predictions": (fitted(ar2, lambda x: AR2.fit(x).predict(x)), True),
    "true predictions, lognormal noise": (true_predictions, True),
    "5% ones": (noise(lambda rng, n: rng.random(n) < 0.05), True),
    "10% wet days": (case(rain), True),
    "Poisson(0.1)": (noise(lambda rng, n: rng.poisson(0.1, n)), True),
    "lognormal, σ = 2": (noise(lambda rng, n: rng.lognormal(0, 2, n)), True),
    "Cauchy": (noise(lambda rng, n: rng.standard_cauchy(n), AR1), True),
    "uniform": (noise(lambda rng, n: filtered(rng.random(n)), AR1), True),
    "two-humped": (noise(lambda rng, n: filtered(rng.beta(0.3, 0.6, n)), AR1), True),
    "small counts": (case(processes.small_counts, AR1), False),
    "clustered rare counts": (
        case(lambda n, seed: chain(lambda rng, x1: rng.poisson(0.15 + 0.6 * x1), n, seed), AR1),
        False,
    ),
    "binary Markov chain": (case(binary_chain, AR1), False),
    "multiplicative noise": (
        case(lambda n, s: chain(lambda rng, x1: (1 + x1) / 2 * rng.gamma(2, 0.5), n, s), AR1),
        False,
    ),
    "fivefold noise in the last fifth": (
        noise(lambda rng, n: filtered(rng.normal(0, 1 + 4 * (np.arange(n) >= 0.8 * n)))),
        False,
    ),
    "seasonal spread": (
        noise(lambda rng, n: filtered(rng.normal(0, np.exp(np.sin(np.arange(n) / 2)))), AR1),
        False,
    ),
    "AR(1), 0.95": (case(lambda n, seed: ar1(n, seed, 0.95), AR1), True),
    "random walk": (case(lambda n, seed: white(n, seed).cumsum(), AR1), True),
    "random walk, five others as drivers": (walks, True),
    "ridge regression of noise": (case(white, ls.Regressor(Ridge(), 2)), True),
    "dummy regression of noise": (case(white, ls.Regressor(DummyRegressor(), 2)), True),
    "forest": (case(ar2, FOREST), False),
    "KernelAR of sign(x1) + e": (case(sign, ls.KernelAR(1)), True),
    "KernelAR of the AR(2)": (case(ar2, ls.KernelAR(2)), True),
}


def regimes(n, seed):
    return 3 * binary_chain(n, seed) + white(n, [seed, 1])


def local_level(n, seed):
    return 0.5 * white(n, seed).cumsum() + white(n, [seed, 1])


def of_lag(kind, process, transform=lambda x: x, **options):
    """A regression on lag 1, with the first value only as a regressor."""

    def make(n, seed):
        x = process(n + 1, seed)
        return x[1:], kind(x[1:], sm.add_constant(transform(x[:-1]))).fit(**options)

    return make


def log_counts(n, seed):
    return chain(lambda rng, x1: rng.poisson(2 * (1 + x1) ** 0.4), n, seed)


def distributed(kind):
    def make(n, seed):
        x, z = driven(n, seed, [0.8])
        return x, kind(x, 1, z[:, np.newaxis], 1).fit()

    return make


def vector(fit):
    def make(n, seed):
        x, z = driven(n, seed, [0.8])
        return x, fit(np.column_stack([z, x]))

    return make


def garch(n, seed):
    return ar2(n, seed, "garch")


QUIET = {"disp": False}
#: From its own start, the fit often ends in a local optimum that is not the true model.
REGIMES = [0.9, 0.1, 0, 3, 1, 0]
FOREIGN = {
    "AutoReg": (fitted(ar2, lambda x: tsa.AutoReg(x, 2, trend="ct").fit()), True),
    "ARDL": (distributed(tsa.ARDL), True),
    "UECM": (distributed(tsa.UECM), True),
    "ARIMA": (fitted(local_level, lambda x: tsa.ARIMA(x, order=(0, 1, 1)).fit()), True),
    "SARIMAX": (fitted(ar2, lambda x: tsa.SARIMAX(x, order=(2, 0, 0)).fit(**QUIET)), True),
    "UnobservedComponents": (
        fitted(local_level, lambda x: tsa.UnobservedComponents(x, "llevel").fit(**QUIET)),
        True,
    ),
    "ETSModel": (fitted(local_level, lambda x: tsa.ETSModel(x).fit(**QUIET)), True),
    "ExponentialSmoothing": (
        fitted(local_level, lambda x: tsa.ExponentialSmoothing(x).fit()),
        True,
    ),
    "SimpleExpSmoothing": (
        fitted(local_level, lambda x: tsa.SimpleExpSmoothing(x, "estimated").fit()),
        True,
    ),
    "Holt": (
        fitted(local_level, lambda x: tsa.Holt(x, initialization_method="estimated").fit()),
        True,
    ),
    "MarkovRegression": (
        fitted(regimes, lambda x: tsa.MarkovRegression(x, 2).fit(REGIMES[:-1])),
        False,
    ),
    "MarkovAutoregression": (
        fitted(
            regimes, lambda x: tsa.MarkovAutoregression(x, 2, 1, switching_ar=False).fit(REGIMES)
        ),
        False,
    ),
    "VAR": (vector(lambda table: tsa.VAR(table).fit(1)), True),
    "OLS": (of_lag(sm.OLS, lambda n, seed: ar1(n, seed, 0.5)), True),
    "WLS": (of_lag(sm.WLS, lambda n, seed: ar1(n, seed, 0.5)), True),
    "GLM": (of_lag(lambda y, x: sm.GLM(y, x, sm.families.Poisson()), log_counts, np.log1p), False),
    "Poisson": (of_lag(sm.Poisson, log_counts, np.log1p, **QUIET), False),
    "NegativeBinomial": (of_lag(sm.NegativeBinomial, log_counts, np.log1p, **QUIET), False),
    "Logit": (of_lag(sm.Logit, binary_chain, **QUIET), False),
    "Probit": (of_lag(sm.Probit, binary_chain, **QUIET), False),
    "ARX": (fitted(garch, lambda x: arch_model(x, mean="AR", lags=2).fit(disp="off")), True),
    "HARX": (fitted(garch, lambda x: arch_model(x, mean="HAR", lags=2).fit(disp="off")), True),
    **{
        f"{mean}Mean": (
            fitted(
                lambda n, seed: processes.shocks(n, seed, "garch")[-n:],
                lambda x, mean=mean: arch_model(x, mean=mean).fit(disp="off"),
            ),
            True,
        )
        for mean in ("Constant", "Zero")
    },
}


def classical(order, step):
    return lambda seed: (recursion(step, 200, seed), ls.AR(order))


def lstar(x1, x2, x3, e, e1, e2):
    gate = (1 + math.tanh(50 * (x1 - 0.02))) / 2
    return 1.8 * x1 - 1.06 * x2 + (0.02 - 0.9 * x1 + 0.795 * x2) * gate + 0.02 * e


def expar(x1, x2, x3, e, e1, e2):
    bump = math.exp(-x1 * x1)
    return (0.5 + 0.9 * bump) * x1 - (0.8 - 1.8 * bump) * x2 + e


WRONG = {
    "TAR": classical(1, lambda x1, x2, x3, e, e1, e2: (0.9 if abs(x1) <= 1 else -0.3) * x1 + e),
    "SGN": lambda seed: (sign(200, seed), AR1),
    "bilinear": classical(2, lambda x1, x2, x3, e, e1, e2: 0.7 * x1 * e2 + e),
    "NLMA": classical(
        2, lambda x1, x2, x3, e, e1, e2: e - 0.3 * e1 + 0.2 * e2 + 0.4 * e1 * e2 - 0.25 * e2**2
    ),
    "LSTAR": classical(2, lstar),
    "EXPAR": classical(2, expar),
    "four Hénon maps, 512 points": lambda seed: (ls.datasets.henon_sum(512, rng=seed), ls.AR(6)),
    "planted lag 3, 300 points": lambda seed: (processes.planted(300, seed), AR2),
    "the same, 1% outliers": lambda s: (processes.with_outliers(processes.planted(300, s), s), AR2),
    "interaction, 300 points": lambda seed: (processes.interaction(300, seed), AR2),
}


def persistent(n, seed):
    return recursion(lambda x1, x2, x3, e, e1, e2: 0.9 * x1 + math.cos(x3) + e, n, seed)


#: Each with the one lag that is at fault.
PLANTED = {
    "planted lag 3, 300 points": lambda seed: ((processes.planted(300, seed), AR2), 3),
    "the same, 2,000 points": lambda seed: ((processes.planted(2000, seed), AR2), 3),
    "0.9 x1 + cos(x3) + e, 500 points": lambda seed: ((persistent(500, seed), AR1), 3),
    "0.3 x1 + 15 (x3 < -2.4) + e, 2,000 points": lambda seed: ((jumps(2000, seed), AR1), 3),
    "0.7 x52 + e, 500 points": lambda seed: ((seasonal(500, seed), AR1), 52),
}


def two_parts(first, second):
    return lambda n, seed: np.append(first(n // 2, seed), second(n - n // 2, [seed, 1]))


def switching(step, before, after):
    """One orbit, x = step(parameter, x1, x2, e), whose parameter changes halfway."""

    def make(n, seed):
        rng = default_rng(seed)
        x = rng.uniform(0, 0.1, 2).tolist()
        for t, e in enumerate(rng.standard_normal(n + 100).tolist()):
            x.append(step(before if t < 100 + n // 2 else after, x[-1], x[-2], e))
        return np.array(x[-n:])

    return make


def observed(process, size):
    return lambda n, seed: (x := process(n, seed)) + size * x.std() * white(n, [seed, 1])


STATIONARY = {
    "white noise": white,
    "AR(2)": ar2,
    "AR(1), 0.8": lambda n, seed: ar1(n, seed, 0.8),
    "AR(1), 0.95": lambda n, seed: ar1(n, seed, 0.95),
    "t3": lambda n, seed: ar2(n, seed, "t3"),
    "Cauchy": lambda n, seed: default_rng(seed).standard_cauchy(n),
    "GARCH": garch,
    "10% wet days": rain,
    "bilinear": lambda n, s: recursion(lambda x1, x2, x3, e, e1, e2: 0.7 * x1 * e2 + e, n, s),
    "sine and noise": lambda n, seed: 3 * np.sin(np.arange(n) / 2) + white(n, seed),
    "Hénon": lambda n, seed: ls.datasets.henon(n, rng=seed),
    "Hénon, 5% noise": observed(lambda n, seed: ls.datasets.henon(n, rng=seed), 0.05),
    "four Hénon maps": lambda n, seed: ls.datasets.henon_sum(n, rng=seed),
    "Lorenz": lambda n, seed: ls.datasets.lorenz(n, rng=seed),
}
HENON_CHANGE = switching(lambda a, x1, x2, e: 1 - a * x1**2 + 0.3 * x2, 1.38, 1.39)
#: Each changes halfway, in the way given.
CHANGING = {
    "AR(1), 0.2 to 0.6": (switching(lambda a, x1, x2, e: a * x1 + e, 0.2, 0.6), "dynamics"),
    "Hénon, 1.38 to 1.39": (HENON_CHANGE, "dynamics"),
    "the same, 1% noise": (observed(HENON_CHANGE, 0.01), "dynamics"),
    "AR(2), level up by 0.7": (two_parts(ar2, lambda n, seed: ar2(n, seed) + 0.7), "level"),
    "AR(2), spread up by half": (two_parts(ar2, lambda n, seed: 1.5 * ar2(n, seed)), "spread"),
}
