"""Forecasts with drivers whose future is unknown, beside pyEDM's multivariate S-map."""

import numpy as np
import pandas as pd
import pyEDM
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

import lagspace as ls
from benchmarks.harness import geometric_mean, heading, real, row

HORIZONS, TESTING = (1, 3, 5), 500
THETAS = 0, 1, 2, 4, 8


def lorenz_96(length, noise, seed):
    """Five variables with a forcing of 8, every 0.1 time units. Noise is a share of their sd."""
    rng, times = np.random.default_rng(seed), 10 + 0.1 * np.arange(length)

    def slope(_, x):
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8

    start = 8 + rng.standard_normal(5)
    x = solve_ivp(slope, (0, times[-1]), start, "DOP853", times, rtol=1e-8).y.T
    return pd.DataFrame(x + noise * x.std() * rng.standard_normal(x.shape)).add_prefix("v")


def cases():
    """Frames whose first column is to be forecast."""
    for noise, seed in (0.02, 10), (0.05, 11), (0.05, 12):
        yield f"Lorenz-96, {noise:.0%} noise", lorenz_96(1500, noise, seed)
    if real("heart_breath") is not None:
        frame = pd.DataFrame({f"v{k}": real("heart_breath", k) for k in range(3)})
        for start in 2500, 7500, 12_500, 17_500, 22_500, 30_000:
            yield f"heart rate from {start:,}", frame[start:][:2500].reset_index(drop=True)


def smap_error(frame, start, horizon, lags, theta):
    """The RMSE of forecasts from row start - 1 on, in standardised lags of every column."""
    scaled = (frame - frame[:start].mean()) / frame[:start].std()
    table = scaled.shift(range(lags))[lags - 1 :].reset_index()
    spans = {"lib": [1, start - lags + 1], "pred": [start - lags + 1, len(table) - horizon]}
    found = pyEDM.SMap(
        table, [*table.columns[1:]], "v0_0", Tp=horizon, theta=theta, embedded=True, **spans
    )["predictions"]
    errors = found["Predictions"] - found["Observations"]
    return float(np.sqrt((errors**2).mean()) * frame["v0"][:start].std())


def smap(frame, start, horizon):
    """The lags and then θ are chosen on the last 300 rows of the training part."""

    def tuning(lags, theta):
        return smap_error(frame[:start], start - 300, horizon, lags, theta)

    lags = min((1, 2, 4), key=lambda lags: tuning(lags, 2))
    return smap_error(
        frame, start, horizon, lags, min(THETAS, key=lambda theta: tuning(lags, theta))
    )


def errors(frame, exog):
    """Our RMSE at each of the horizons."""
    found = ls.backtest(frame["v0"], exog=exog, horizon=max(HORIZONS), start=len(frame) - TESTING)
    return np.array([found.rmse[h] for h in HORIZONS])


if __name__ == "__main__":
    columns = "over one series", "over the S-map", "ten useless, alone", "ten useless, added"
    heading(f"RMSE with drivers, as geometric means over steps {HORIZONS}", "series", *columns)
    rng = np.random.default_rng(0)
    for name, frame in cases():
        shocks = rng.standard_normal((10, len(frame)))
        useless = {f"z{k}": lfilter([1], [1, -0.11 * k], each) for k, each in enumerate(shocks)}
        drivers = dict(frame.drop(columns="v0"))
        alone, driven = errors(frame, None), errors(frame, drivers)
        peer = [smap(frame, len(frame) - TESTING, h) for h in HORIZONS]
        costs = errors(frame, useless) / alone, errors(frame, drivers | useless) / driven
        row(name, *map(geometric_mean, (driven / alone, driven / peer, *costs)))
