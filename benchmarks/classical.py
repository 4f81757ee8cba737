"""BDS, sample entropy, correlation sums and dimensions: speed beside the peers, and accuracy."""

import sys
import warnings
from functools import partial

import antropy
import numpy as np
from scipy.spatial import cKDTree

import lagspace as ls
from benchmarks.harness import footprint, heading, over_seeds, row, run_r, timed
from tests import processes

#: tseries scores every dimension on the rows of the largest, so its statistics differ slightly.
BDS_SCRIPT = """suppressMessages(library(tseries)); eps <- 1.5 * sd(x); times <- {repeats}
seconds <- system.time(for (i in 1:times) found <- bds.test(x, 5, eps))[['elapsed']]
cat(seconds / times, found$statistic)"""
MUS = 0.5, 1, 1.5, 2


def tree_sums(x, radii):
    table, counts = processes.lag_matrix(x, 7), []
    for dim in range(1, 9):
        tree = cKDTree(table[:, :dim])
        counts.append((tree.count_neighbors(tree, radii, p=np.inf) - len(table)) // 2)
    return counts


def speeds():
    heading("Speed", "call", "points", "ms", "peer, ms", "ratio")

    def report(name, n, ours, peer):
        row(name, f"{n:,}", 1e3 * ours, 1e3 * peer, f"{peer / ours:.1f}x")

    for n in 200, 10_000, 30_000:
        x = processes.ar2(n, 0)
        found, ours = timed(partial(ls.bds, x, 5, n_resamples=0))
        if (printed := run_r(BDS_SCRIPT.format(repeats=max(1, 40_000 // n)), x)) is not None:
            np.testing.assert_allclose([*found.statistic.values()], printed[1:], rtol=50 / n)
            report("bds; R's tseries", n, ours, printed[0])
    for n in 200, 20_000, 100_000:
        x = processes.ar2(n, 0)
        (mine, ours), (theirs, peer) = (timed(partial(m.sample_entropy, x)) for m in (ls, antropy))
        np.testing.assert_allclose(mine, theirs, rtol=1e-12)
        report("sample_entropy; antropy", n, ours, peer)
    for n in 200, 20_000:
        x = ls.datasets.lorenz(n, rng=0)
        radii = x.std() * np.geomspace(0.01, 2, 32)
        found, ours = timed(partial(ls.correlation_sum, x, 8, radii))
        counts, peer = timed(partial(tree_sums, x, radii))
        np.testing.assert_array_equal(found.counts, counts)
        report("correlation_sum; cKDTree", n, ours, peer)
    seconds, megabytes = footprint("x = processes.white(10**6, 0)", "ls.bds(x, 5)")
    print(f"\nBDS on a million points, dimensions 2-5: {seconds:.0f} s, {megabytes:.0f} MB in all")


def bds_rejects(n, seed):
    found = [ls.bds(processes.white(n, seed), mu=mu, rng=[seed, 99]) for mu in MUS]
    return [[each.pvalue[2] <= 0.05, each.asymptotic_pvalue[2] <= 0.05] for each in found]


def dimension(make, seed):
    with warnings.catch_warnings(action="ignore"):
        found = ls.correlation_dimension(make(seed))
    return found.dimension, found.entropy, found.variation


def lorenz(step, seed):
    return ls.datasets.lorenz(20_000, step=step, rng=seed)


def generated(system, seed):
    return system(20_000, rng=seed)


def accuracy():
    heading(
        "D2 and K2 at 20,000 points, in 6 seeds", "series", "claimed", "D2", "K2", "slopes vary"
    )
    for name, make in {
        "Hénon": partial(generated, ls.datasets.henon),
        "equation B.1": partial(generated, ls.datasets.cubic_henon),
        "Lorenz, every 0.01": partial(lorenz, 0.01),
        "Lorenz, every 0.1": partial(lorenz, 0.1),
        "white noise": partial(processes.white, 20_000),
        "AR(1), 0.99": partial(processes.ar1, 20_000, coefficient=0.99),
    }.items():
        found = over_seeds(partial(dimension, make), range(6))
        spans = (f"{each.min():.3f}-{each.max():.3f}".replace("nan-nan", "-") for each in found.T)
        row(name, np.isfinite(found[:, 0]).sum(), *spans)

    heading(
        "BDS false alarms in 1,000 seeds: default (asymptotic)",
        "points",
        *(f"μ = {mu}" for mu in MUS),
    )
    for n in 50, 100, 500, 5000:
        rates = over_seeds(partial(bds_rejects, n), range(1000)).mean(axis=0)
        row(f"{n:,}", *(f"{default:.1%} ({asymptotic:.1%})" for default, asymptotic in rates))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speeds", "accuracy"]:
        {"speeds": speeds, "accuracy": accuracy}[part]()
