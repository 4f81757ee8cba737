"""Default forecasts beside pyEDM's Simplex and S-map, each tuned on the training part."""

import time
from functools import partial

import numpy as np
import pandas as pd
import pyEDM

import lagspace as ls
from benchmarks.harness import geometric_mean, heading, real, row

HORIZONS = 1, 5
THETAS = 0, 0.5, 1, 2, 3, 4, 6, 8, 12
TRAINING, TESTING = 2000, 500


def cases(seed=0):
    """Each series, the length of its training part, and whether it is free of noise."""
    n, rng = TRAINING + TESTING, np.random.default_rng(seed)
    for name, x in {
        "Hénon": ls.datasets.henon(n, rng=rng),
        "equation B.1": ls.datasets.cubic_henon(n, rng=rng),
        "Lorenz": ls.datasets.lorenz(n, beta=1.6, rng=rng),
    }.items():
        yield name, x, TRAINING, True
        yield f"{name}, 5% noise", x + 0.05 * x.std() * rng.standard_normal(n), TRAINING, False
    if real("laser") is not None:
        for name, x in {
            "laser": real("laser")[seed * n :][:n],
            "RR intervals": real("rr_intervals", 1),
            "heart rate": real("heart_breath", 0)[seed * n :][:n],
        }.items():
            yield name, x, len(x) - TESTING, False
        yield "measles", real("measles_nyc"), 230, False


def edm_error(method, x, start, horizon, **settings):
    """The RMSE of forecasts made from x[start - 1] on, with x[:start] as the library."""
    frame = pd.DataFrame({"time": np.arange(len(x)), "x": x})
    spans = {"lib": [1, start], "pred": [start, len(x) - horizon]}
    found = method(frame, "x", "x", Tp=horizon, kdWorkers=1, **spans, **settings)
    table = found["predictions"] if isinstance(found, dict) else found
    return float(np.sqrt(((table["Predictions"] - table["Observations"]) ** 2).mean()))


def edm(x, start, horizon):
    """The usual recipe: E by Simplex, then θ at that E, on the training part's last quarter."""
    tuning = {"x": x[:start], "start": start * 3 // 4, "horizon": horizon}
    simplex, smap = partial(edm_error, pyEDM.Simplex), partial(edm_error, pyEDM.SMap)
    e = min(range(1, 11), key=lambda e: simplex(**tuning, E=e))
    theta = min(THETAS, key=lambda theta: smap(**tuning, E=e, theta=theta))
    return min(simplex(x, start, horizon, E=e), smap(x, start, horizon, E=e, theta=theta))


if __name__ == "__main__":
    columns = [f"{what}, h = {h}" for what in ("RMSE ratio", "90% covers") for h in HORIZONS]
    heading("Forecasts beside pyEDM", "series", *columns, "s", "pyEDM, s")
    ratios, seconds = {True: [], False: []}, []
    for name, x, start, clean in cases():
        clock = [time.perf_counter()]
        found = ls.backtest(x, ls.Forecaster(max(HORIZONS)), start=start)
        clock.append(time.perf_counter())
        gains = [found.rmse[h] / edm(x, start, h) for h in HORIZONS]
        clock.append(time.perf_counter())
        ratios[clean] += gains
        seconds.append(np.diff(clock))
        row(name, *gains, *(f"{found.coverage[h]:.0%}" for h in HORIZONS), *seconds[-1])
    for clean, label in (True, "Free of noise"), (False, "The others"):
        print(f"\n{label}: {geometric_mean(ratios[clean]):.3g}, at most {max(ratios[clean]):.3g}")
    ours, theirs = np.sum(seconds, axis=0)
    print(f"\nTime: {ours:.1f} s against {theirs:.1f} s, or {ours / theirs:.2f} of it")
