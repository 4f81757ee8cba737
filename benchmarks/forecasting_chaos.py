"""How long forecasts of chaotic flows stay valid, beside kernel ridge regression and parroting.

The flows are in $LAGSPACE_DATA/chaos.npz. With --alone, the peers are left out.
"""

import os
import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.spatial.distance import cdist

import lagspace as ls
from benchmarks.harness import heading, row

END, PERIOD, TOLERANCE = 2000, 30, 0.4
ORIGINS = np.arange(END, 4000, 100)


def ours(x, length, horizon):
    """From each origin, by the default forecaster fitted once."""
    fitted = ls.Forecaster(horizon).fit(x[END - length : END])
    return np.array([fitted.forecast(x[END - length : origin]).mean for origin in ORIGINS])


def ridge(train, lags, width, penalty):
    """Kernel ridge regression of the change over a step, as a function that iterates it."""
    rows = sliding_window_view(train, lags + 1)

    def kernel(past):
        return np.exp(-cdist(past, rows[:, :-1], "sqeuclidean") / (2 * lags * width**2))

    factor = cho_factor(kernel(rows[:, :-1]) + penalty * np.eye(len(rows)), check_finite=False)
    weights = cho_solve(factor, rows[:, -1] - rows[:, -2])

    def forecast(x, origins, horizon):
        paths = x[origins[:, None] + np.arange(-lags, 0)]
        for _ in range(horizon):
            paths = np.column_stack([paths, paths[:, -1] + kernel(paths[:, -lags:]) @ weights])
        return paths[:, lags:]

    return forecast


def kernel_ridge(x, length, horizon, noisy):
    """The settings are those with the least log 30-step error on the training part's last fifth."""
    train = x[END - length : END]
    cut = length * 4 // 5
    origins = np.linspace(cut, length - PERIOD, 20).astype(int)
    truth, scores = train[origins[:, None] + np.arange(PERIOD)], {}
    grid = (
        ((16, 32, 48), (0.5, 1), (1e-3, 1e-2)) if noisy else ((4, 8, 16), (0.5, 1.5), (1e-11, 1e-7))
    )
    for settings in product(*grid):
        try:
            errors = ridge(train[:cut], *settings)(train, origins, PERIOD) - truth
        except LinAlgError:
            continue
        scores[settings] = np.log(np.mean(errors**2, axis=1)).mean()
    return ridge(train, *min(scores, key=scores.get))(x, ORIGINS, horizon)


def parroting(x, length, horizon):
    """Copy what followed the training stretch that is most like the last period."""
    train = x[END - length : END]
    windows = sliding_window_view(train[:-PERIOD], PERIOD)
    matches = cdist(x[ORIGINS[:, None] + np.arange(-PERIOD, 0)], windows).argmin(axis=1)
    return np.array([np.resize(train[match + PERIOD :], horizon) for match in matches])


def valid_time(forecasts, clean):
    """The mean number of periods until the error first passes the tolerance."""
    horizon = forecasts.shape[1]
    lost = ~(np.abs(forecasts - clean[ORIGINS[:, None] + np.arange(horizon)]) <= TOLERANCE)
    return np.where(lost.any(axis=1), lost.argmax(axis=1), horizon).mean() / PERIOD


if __name__ == "__main__":
    flows = np.load(Path(os.environ["LAGSPACE_DATA"], "chaos.npz"))
    every, unseen = sorted(flows), sorted(flows)[::2]
    heading(
        "Valid time, in periods", "points", "noise", "flows", "ours", "kernel ridge", "parroting"
    )
    for length, noise in product((512, 2000), (0, 0.05)):
        methods = [ours, partial(kernel_ridge, noisy=noise > 0), parroting]
        times, rng = {}, np.random.default_rng(0)
        for name in every if (length, noise) == (512, 0) else unseen:
            x = flows[name] + noise * rng.standard_normal(len(flows[name]))
            times[name] = [
                valid_time(method(x, length, 150 if noise else 300), flows[name])
                for method in (methods[:1] if "--alone" in sys.argv else methods)
            ]
        for names in dict.fromkeys([tuple(unseen), tuple(times)]):
            row(length, noise, len(names), *np.mean([times[name] for name in names], axis=0))
