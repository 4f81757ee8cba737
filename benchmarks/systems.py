"""Chaotic maps and flows, with their exponents from the equations themselves."""

from functools import cache

import numpy as np
from numba import float64, njit, types
from numpy import cos, exp, sin


def ikeda(s):
    turn = 0.4 - 6 / (1 + s[0] ** 2 + s[1] ** 2)
    real, imaginary = s[0] * cos(turn) - s[1] * sin(turn), s[0] * sin(turn) + s[1] * cos(turn)
    return 1 + 0.9 * real, 0.9 * imaginary


def tinkerbell(s):
    x, y = s
    return x * x - y * y + 0.9 * x - 0.6013 * y, 2 * x * y + 2 * x + 0.5 * y


def lorenz(s):
    return 10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]


def rossler(s):
    return -s[1] - s[2], s[0] + 0.2 * s[1], 0.2 + s[2] * (s[0] - 5.7)


def rossler_cycle(s):
    return -s[1] - s[2], s[0] + 0.2 * s[1], 0.2 + s[2] * (s[0] - 3.5)


def chen(s):
    return 35 * (s[1] - s[0]), -7 * s[0] - s[0] * s[2] + 28 * s[1], s[0] * s[1] - 3 * s[2]


def chua(s):
    diode = -5 / 7 * s[0] - 3 / 14 * (abs(s[0] + 1) - abs(s[0] - 1))
    return 9 * (s[1] - s[0] - diode), s[0] - s[1] + s[2], -100 / 7 * s[1]


def halvorsen(s):
    x, y, z = s
    sides = -1.27 * s - 4 * (x + y + z - s)
    return sides[0] - y * y, sides[1] - z * z, sides[2] - x * x


def lorenz_84(s):
    x, y, z = s
    return -y * y - z * z - 0.25 * x + 2, x * y - 4 * x * z - y + 1, 4 * x * y + x * z - z


def rucklidge(s):
    return -2 * s[0] + 6.7 * s[1] - s[1] * s[2], s[0], s[1] ** 2 - s[2]


def shimizu_morioka(s):
    return s[1], s[0] * (1 - s[2]) - 0.75 * s[1], s[0] ** 2 - 0.45 * s[2]


def burke_shaw(s):
    return -10 * (s[0] + s[1]), -s[1] - 10 * s[0] * s[2], 10 * s[0] * s[1] + 13


def duffing(s):
    return s[1], s[0] - s[0] ** 3 - 0.25 * s[1] + 0.4 * sin(s[2]), 1.0


def thomas(s):
    return sin(s[1]) - 0.18 * s[0], sin(s[2]) - 0.18 * s[1], sin(s[0]) - 0.18 * s[2]


#: The rule, a starting point, and for a flow the time between samples.
SYSTEMS = {
    "Hénon": (lambda s: (1 - 1.4 * s[0] ** 2 + 0.3 * s[1], s[0]), [0.1, 0.1], 0),
    "logistic": (lambda s: (4 * s[0] * (1 - s[0]),), [0.3], 0),
    "logistic, 3.7": (lambda s: (3.7 * s[0] * (1 - s[0]),), [0.3], 0),
    "Ikeda": (ikeda, [0.1, 0.1], 0),
    "Lozi": (lambda s: (1 - 1.7 * abs(s[0]) + 0.5 * s[1], s[0]), [0.1, 0.1], 0),
    "Ricker": (lambda s: (20 * s[0] * exp(-s[0]),), [0.3], 0),
    "cubic Hénon": (
        lambda s: (1 - 1.4 * s[0] ** 2 + 0.3 * s[1] + 0.2 * s[2] ** 3, s[0], s[1]),
        [0, 0, 0],
        0,
    ),
    "Lorenz": (lorenz, [1, 1, 20], 0.1),
    "Lorenz, every 0.02": (lorenz, [1, 1, 20], 0.02),
    "Lorenz, every 0.01": (lorenz, [1, 1, 20], 0.01),
    "Rössler": (rossler, [1, 1, 0], 0.5),
    "Rössler, every 0.1": (rossler, [1, 1, 0], 0.1),
    "Chen": (chen, [-10, 0, 37], 0.03),
    "Chua": (chua, [0, 0, 0.6], 0.1),
    "Halvorsen": (halvorsen, [-5, 0, 0], 0.1),
    "Rucklidge": (rucklidge, [1, 0, 4.5], 0.2),
    "Thomas": (thomas, [0.1, 0, 0], 1),
    "Ueda": (
        lambda s: (s[1], 7.5 * sin(s[2]) - s[0] ** 3 - 0.05 * s[1], 1.0),
        [2.5, 0, 0],
        0.25,
    ),
    "Rössler's cycle": (rossler_cycle, [1, 1, 0], 0.3),
    "van der Pol": (lambda s: (s[1], 2 * (1 - s[0] ** 2) * s[1] - s[0]), [1, 0], 0.2),
}
#: These played no part in the method's design.
UNSEEN = {
    "Tinkerbell": (tinkerbell, [-0.72, -0.64], 0),
    "Holmes": (lambda s: (2.77 * s[0] - s[0] ** 3 - 0.2 * s[1], s[0]), [1.6, 0], 0),
    "Gauss": (lambda s: (exp(-6.2 * s[0] ** 2) - 0.5,), [0.1], 0),
    "tent": (lambda s: (1.8 * min(s[0], 1 - s[0]),), [0.3], 0),
    "hyperchaotic Hénon": (lambda s: (1.76 - s[1] ** 2 - 0.1 * s[2], s[0], s[1]), [0, 0, 0], 0),
    "Shimizu-Morioka": (shimizu_morioka, [0.1, 0.1, 0.1], 0.5),
    "Burke-Shaw": (burke_shaw, [0.6, 0, 0], 0.05),
    "Duffing": (duffing, [-0.9, 0.4, 0], 0.5),
    "Lorenz 84": (lorenz_84, [1, 1, 1], 0.2),
    "Sprott's jerk": (
        lambda s: (s[1], s[2], -0.6 * s[2] - s[1] + abs(s[0]) - 1),
        [0, 0, 0],
        0.5,
    ),
}


@njit
def advance(rule, state, step):
    if not step:
        return np.array(rule(state))
    for _ in range(10):  # Runge-Kutta
        a = np.array(rule(state)) * step / 10
        b = np.array(rule(state + a / 2)) * step / 10
        c = np.array(rule(state + b / 2)) * step / 10
        state = state + (a + 2 * b + 2 * c + np.array(rule(state + c)) * step / 10) / 6
    return state


@njit
def follow(rule, state, step, n):
    twin, path = state + 1e-8, np.empty((2, n))
    for t in range(n):
        state, twin = advance(rule, state, step), advance(rule, twin, step)
        growth = ((twin - state) ** 2).sum() ** 0.5 / 1e-8
        twin = state + (twin - state) / growth
        path[0, t], path[1, t] = state[0], np.log(growth)
    return path


@cache
def orbit(name):
    """The first coordinate, and at each sample the log growth of the distance to a twin orbit."""
    rule, start, step = (SYSTEMS | UNSEEN)[name]
    size = len(start)
    compiled = njit(types.UniTuple(float64, size)(float64[::1]))(rule)
    return follow(compiled, np.array(start) + 1e-3, float(step), 101_000)[:, 1000:]
