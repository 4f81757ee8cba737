"""How often surrogates reject linear noise, by δ at one lag."""

from functools import partial

import numpy as np

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row
from tests import processes

SMOOTH = partial(processes.linear, 500, coefficients=[1.8, -0.81])
AR1 = partial(processes.ar1, 400, coefficient=0.85)
#: Each series, and the lag.
SERIES = {
    "AR(2), 1.8 and -0.81": (SMOOTH, 1),
    "AR(1), 0.85": (AR1, 3),
    "AR(1), 10% gaps": (lambda seed: processes.with_gaps(AR1(seed), seed), 3),
    "AR(1), in trials of 50": (lambda seed: list(AR1(seed).reshape(-1, 50)), 1),
    "exp(AR(1) / 2)": (lambda seed: np.exp(AR1(seed) / 2), 1),
}


def rejects(name, null, seed):
    make, lag = SERIES[name]
    options = {"null": null, "delay": lag, "n_resamples": 19, "rng": seed}
    return ls.significance(make(seed), None, f"delta{lag}", **options)[f"delta{lag}"].pvalue <= 0.05


if __name__ == "__main__":
    heading("Rejected at 5%, in 300 runs", "series", "phase", "iaaft")
    for name in SERIES:
        runs = (
            over_seeds(partial(rejects, name, n), range(1000, 1300)) for n in ("phase", "iaaft")
        )
        row(name, *(f"{each.mean():.0%}" for each in runs))
