"""Networks with known links, for the tests of `find_links` and for its benchmark.

Each is a rule for the channels' next values, given their last three, and its true links.
"""

from math import cos, exp, sin, tanh

import numpy as np
from numpy.random import default_rng

from tests import processes

NAMES = "abcdf"


def run(rule, count, n, seed, noise=1.0, start=0.0):
    """`rule` gets each channel as a list, latest last. An orbit that escapes is drawn again."""
    rng = default_rng(seed)
    while True:
        paths = (start + rng.uniform(0, 0.1, (count, 3))).tolist()
        for shocks in (noise * rng.standard_normal((n + 100, count))).tolist():
            for path, value, shock in zip(paths, rule(*paths), shocks, strict=True):
                path.append(min(max(value + shock, -1e6), 1e6))
        if np.abs(paths).max() < 1e6:
            return {name: np.array(path[-n:]) for name, path in zip(NAMES, paths, strict=False)}


def network(a, b, c, d, f):
    return (
        0.7 * a[-1],
        0.6 * b[-1] + 0.5 * cos(1.5 * a[-1]),
        0.5 * c[-1] + 0.4 * abs(a[-2]),
        0.6 * d[-1] + 0.6 * tanh(c[-1] - 1),
        0.5 * f[-1] + 0.9 * exp(-(d[-2] ** 2) / 2),
    )


def strong(a, b, c, d, f):
    return (
        0.8 * a[-1],
        0.4 * b[-1] + 0.7 * a[-1] ** 2,
        0.4 * c[-1] + 0.7 * a[-2] ** 2,
        0.4 * d[-1] + 3 * tanh(c[-1] / 2 - 1),
        0.4 * f[-1] + 2 * sin(d[-2]),
    )


def products(a, b, c, d):
    return 0.5 * a[-1], 0.5 * b[-1], 0.3 * c[-1] + 0.4 * a[-1] * b[-2], 0.6 * tanh(c[-1]) * d[-1]


def logistic(a, b):
    return 3.8 * a[-1] * (1 - a[-1]), b[-1] * (3.5 - 3.5 * b[-1] - 0.1 * a[-1])


def henon_chain(*maps):
    pairs = zip(maps[:1] + maps, maps, strict=False)
    return [1.4 - (0.3 * u[-1] + 0.7 * x[-1]) ** 2 + 0.3 * x[-2] for u, x in pairs]


def var(a, b, c, d, f):
    return (
        0.9 * a[-1],
        0.8 * b[-1] + 0.15 * a[-1],
        0.6 * c[-1] - 0.15 * a[-2],
        0.7 * d[-1] + 0.15 * c[-1],
        0.5 * f[-1] + 0.15 * d[-2],
    )


def system(rule, count, links, **options):
    truth = {(link[0], int(link[1]), link[2]) for link in links.split()}
    return lambda n, seed: run(rule, count, n, seed, **options), truth


def apart(make):
    """Five channels that don't drive each other."""
    return lambda n, seed: dict(zip(NAMES, make(default_rng(seed), n), strict=True)), set()


def autoregressions(noises, coefficient):
    from scipy.signal import lfilter

    return lfilter([1], [1, -coefficient], noises)


def shared_volatility(rng, n):
    volatility = np.exp(autoregressions(0.2 * rng.standard_normal(n), 0.95))
    return autoregressions(volatility * rng.standard_normal((5, n)), 0.5)


def shared_season(rng, n):
    angles = 2 * np.pi * (np.arange(n) / rng.uniform(7, 60) + rng.random((5, 1)))
    season = rng.uniform(0.5, 4, (5, 1)) * (np.sin(angles) + 0.3 * np.cos(2 * angles))
    return season + autoregressions(rng.standard_normal((5, n)), 0.5)


def shared_trend(rng, n):
    trend = rng.uniform(1, 20, (5, 1)) * (np.arange(n) / n) ** 2
    return trend + autoregressions(rng.standard_normal((5, n)), 0.5)


TREE = "a1b a2c c1d d2f"
SYSTEMS = {
    "network": system(network, 5, TREE),
    "strong": system(strong, 5, TREE),
    "products": system(products, 4, "a1c b2c c1d"),
    "logistic": system(logistic, 2, "a1b", noise=0.003, start=0.3),
    "Hénon chain": system(henon_chain, 4, "a1b b1c c1d", noise=0.005),
    "VAR": system(var, 5, TREE),
    "GARCH": apart(lambda rng, n: [processes.garch(e) for e in rng.standard_normal((5, n))]),
    "shared volatility": apart(shared_volatility),
    "AR(0.98)": apart(lambda rng, n: autoregressions(rng.normal(size=(5, 2 * n)), 0.98)[:, n:]),
    "random walks": apart(lambda rng, n: rng.standard_normal((5, n)).cumsum(axis=1)),
    "shared season": apart(shared_season),
    "shared trend": apart(shared_trend),
    "sparse counts": apart(lambda rng, n: rng.poisson(0.1, (5, n))),
}


def score(links, truth):
    """The share of the true links found at the right lag; and whether any pair is false."""
    pairs = {(source, target) for source, _, target in truth}
    found = len(truth & set(links)) / len(truth) if truth else np.nan
    return found, any((source, target) not in pairs for source, _, target in links)
