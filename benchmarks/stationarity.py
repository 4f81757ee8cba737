"""False-alarm rates and power of `stationarity`."""

from functools import partial

import lagspace as ls
from benchmarks.harness import heading, over_seeds, row
from tests import verdicts

RUNS, LENGTHS = range(200), (200, 600, 2000)


def rejects(name, n, seed):
    return ls.stationarity(verdicts.STATIONARY[name](n, seed), n_resamples=99, rng=seed).rejected


def finds(name, seed):
    make, kind = verdicts.CHANGING[name]
    found = ls.stationarity(make(600, seed), rng=seed)
    near = [
        each for each, at in zip(found.kinds, found.changes, strict=True) if abs(at - 300) <= 60
    ]
    return found.rejected, bool(near), kind in near


if __name__ == "__main__":
    heading("A change halfway through 600 points", "change", "found", "and dated", "and named")
    for name in verdicts.CHANGING:
        row(name, *(f"{share:.0%}" for share in over_seeds(partial(finds, name), RUNS).mean(0)))
    heading("False alarms", "series", *LENGTHS)
    for name in verdicts.STATIONARY:
        row(name, *(f"{over_seeds(partial(rejects, name, n), RUNS).mean():.1%}" for n in LENGTHS))
