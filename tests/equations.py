"""Equations with known terms, for the tests and the benchmarks of `build_model`."""

import math
import re

import numpy as np

import lagspace as ls
from tests import processes

LAGS = 8


def run(step, noise=1.0, start=0.1):
    """A process x = step(x, u) + noise, where x[k] is lag k of it and u[k] of a white driver."""

    def process(n, seed):
        rng = np.random.default_rng(seed)
        while True:  # the rare run that escapes is drawn again
            shocks, u = rng.standard_normal((2, n + processes.BURN)).tolist()
            x = [start] * (LAGS + 1)
            for t in range(len(x), len(u)):
                past = [None, *x[: -LAGS - 1 : -1]]
                x.append(step(past, u[t : t - LAGS - 1 : -1]) + noise * shocks[t])
                if abs(x[-1]) > 100:
                    break
            else:
                return np.array(x[-n:]), np.array(u[-n:])

    return process


def alone(process):
    return lambda n, seed: (process(n, seed), None)


#: Each with its terms, in which a threshold is written without its side or place.
EQUATIONS = {
    "white noise": (run(lambda x, u: 0), ""),
    "0.4 x1 + 0.3 x3 - 0.35 x8": (
        run(lambda x, u: 0.4 * x[1] + 0.3 * x[3] - 0.35 * x[8]),
        "x1 x3 x8",
    ),
    "noisy Hénon": (alone(processes.noisy_henon), "x1^2 x2"),
    "B.1": (alone(lambda n, seed: ls.datasets.cubic_henon(n, rng=seed)), "x1^2 x2 x3^3"),
    "stochastic logistic": (alone(processes.logistic), "x1 x1^2"),
    "3.9 x1 (1 - x1)": (run(lambda x, u: 3.9 * x[1] * (1 - x[1]), 0.001), "x1 x1^2"),
    "delayed logistic, 2.2 x1 (1 - x2)": (
        run(lambda x, u: 2.2 * x[1] * (1 - x[2]), 0.001),
        "x1 x1*x2",
    ),
    "cubic map, 2.7 x1 - x1^3": (run(lambda x, u: 2.7 * x[1] - x[1] ** 3, 0.02), "x1 x1^3"),
    "0.3 x2 + 0.6 x1 x4": (run(lambda x, u: 0.3 * x[2] + 0.6 * x[1] * x[4], 0.6), "x2 x1*x4"),
    "-0.6 x1 if x3 > 0.4, else 0.7 x1": (
        run(lambda x, u: (-0.6 if x[3] > 0.4 else 0.7) * x[1]),
        "x1 (x3)*x1",
    ),
    "0.5 x2 - 2 (x1 > 0.3)": (run(lambda x, u: 0.5 * x[2] - 2 * (x[1] > 0.3)), "x2 (x1)"),
    "0.6 x1 + 0.5 u[1] u[3] + 0.5 u[2]": (
        run(lambda x, u: 0.6 * x[1] + 0.5 * u[1] * u[3] + 0.5 * u[2]),
        "x1 u[1]*u[3] u[2]",
    ),
}
#: No product of two lags is this.
OUTSIDE = run(lambda x, u: 0.6 * x[1] - 0.3 * x[2] + 0.6 * math.cos(1.5 * x[3]))


def sample(name, seed, n=500):
    """The series, and its driver if the equation has one."""
    process, terms = EQUATIONS[name]
    x, u = process(n, seed)
    return x, {"u": u} if "u" in terms else None


def is_right(name, names):
    forms = [re.sub(r"(>|<=)[-\d.e]+", "", each) for each in names]
    return sorted(forms) == sorted(EQUATIONS[name][1].split())
