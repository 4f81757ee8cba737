"""Reference processes with known answers, for the tests and the benchmarks."""

import math

import numpy as np
from scipy.signal import lfilter

import lagspace as ls

BURN = 200


def iterate(step, shocks):
    x1 = x2 = x3 = 0.0
    path = []
    for shock in shocks.tolist():
        x1, x2, x3 = step(x1, x2, x3) + shock, x1, x2
        path.append(x1)
    return np.array(path[BURN:])


def garch(shocks):
    variance, noise = 1.0, []
    for shock in shocks.tolist():
        noise.append(math.sqrt(variance) * shock)
        variance = 0.05 + 0.15 * noise[-1] ** 2 + 0.8 * variance
    return np.array(noise)


NOISES = {
    "gaussian": lambda rng, n: rng.standard_normal(n),
    "t3": lambda rng, n: rng.standard_t(3, n),
    "skewed": lambda rng, n: rng.exponential(size=n) - 1,
    "garch": lambda rng, n: garch(rng.standard_normal(n)),
    "skewed garch": lambda rng, n: garch(rng.exponential(size=n) - 1),
}


def shocks(n, seed, noise="gaussian"):
    return NOISES[noise](np.random.default_rng(seed), n + BURN)


def white(n, seed):
    return shocks(n, seed)[BURN:]


def ar1(n, seed, coefficient):
    return iterate(lambda x1, x2, x3: coefficient * x1, shocks(n, seed))


def ar2(n, seed, noise="gaussian"):
    return iterate(lambda x1, x2, x3: 0.6 * x1 - 0.3 * x2, shocks(n, seed, noise))


def planted(n, seed, size=0.6):
    return iterate(
        lambda x1, x2, x3: 0.6 * x1 - 0.3 * x2 + size * math.cos(1.5 * x3), shocks(n, seed)
    )


def interaction(n, seed):
    return iterate(lambda x1, x2, x3: 0.8 * math.tanh(x1 * x2), shocks(n, seed))


def lags_1_and_3(n, seed):
    return iterate(lambda x1, x2, x3: -0.5 * x1 + 1.5 * math.sin(1.5 * x3), 0.5 * shocks(n, seed))


def linear(n, seed, coefficients):
    return lfilter([1], [1, *np.negative(coefficients)], shocks(n, seed))[BURN:]


def ar4(n, seed):
    return linear(n, seed, [0.5, -0.4, 0.35, -0.35])


def lags_1_4_and_5(n, seed):
    return linear(n, seed, [0.5, 0, 0, 0.6, -0.3])


def smoothed(n, seed, window=np.hanning, width=30):
    return np.convolve(white(n + width - 1, seed), window(width), "valid")


def small_counts(n, seed):
    rng, counts = np.random.default_rng(seed), [1]
    for _ in range(n + BURN):
        counts.append(rng.poisson(1 + 0.4 * counts[-1]))
    return np.array(counts[-n:])


def noisy_henon(n, seed):
    return ls.datasets.henon(n, noise=0.012, rng=seed)


def logistic(n, seed):
    return ls.datasets.stochastic_logistic(n, rng=seed)


def rounded(x):
    """To half a standard deviation."""
    step = 0.5 * x.std()
    return np.round(x / step) * step


def with_gaps(x, seed, share=0.1):
    return np.where(np.random.default_rng([seed, 1]).random(len(x)) < share, np.nan, x)


def with_outliers(x, seed, share=0.01, size=10):
    rng = np.random.default_rng([seed, 2])
    hit = rng.choice(len(x), round(share * len(x)), replace=False)
    spoiled = x.copy()
    spoiled[hit] += size * x.std() * rng.choice([-1, 1], len(hit))
    return spoiled


#: Each process with its true order.
ORDERS = {
    "white noise": (white, 0),
    "stochastic logistic": (logistic, 1),
    "noisy Hénon": (noisy_henon, 2),
    "AR(2)": (ar2, 2),
    "lags 1 and 3": (lags_1_and_3, 3),
}


def lag_matrix(x, lags):
    """Column 0 is the series and column k its lag k."""
    return np.column_stack([x[lags - k : len(x) - k] for k in range(lags + 1)])
