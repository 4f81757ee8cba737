"""`count_pairs` beside scipy's and scikit-learn's trees, set-up included on both sides.

The noise has independent columns; the other tables are lags of one series.
"""

import sys
from functools import partial
from itertools import product

import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import KDTree

import lagspace as ls
from benchmarks.harness import footprint, geometric_mean, heading, in_child, real, row, timed
from tests import processes

SIZES = [int(each) for each in sys.argv[1:]] or [512, 8192, 100_000]
TIME_OUT = 30.0
MUS = 0.05, 0.4


def scipy_count(points, radius):
    tree = cKDTree(points)
    return (int(tree.count_neighbors(tree, radius, p=np.inf)) - len(points)) // 2


def sklearn_count(points, radius):
    tree = KDTree(points, metric="chebyshev")
    return (int(tree.two_point_correlation(points, radius)[0]) - len(points)) // 2


def compare(points, radius):
    """Our time, and the faster peer's over it."""
    count, ours = timed(partial(ls.count_pairs, points, radius))
    fastest = TIME_OUT
    for peer in scipy_count, sklearn_count:
        # A peer is stopped once it can't be the faster.
        outcome = in_child(partial(timed, partial(peer, points, radius)), max(fastest, 2))
        if outcome:
            assert outcome[0] == count
            fastest = min(fastest, outcome[1])
    return ours, fastest / ours


if __name__ == "__main__":
    length = max(SIZES) + 8
    series = {"Hénon": ls.datasets.henon(length, rng=0)}
    if (ecg := real("ecg")) is not None:
        series["ECG"] = ecg
    cases = list(product(["noise", *series], MUS))
    heading("Pair counts", "points", "columns", "ms", *(f"{name} {mu}" for name, mu in cases))
    ratios = []
    for n, columns in product(SIZES, [2, 3, 5, 8]):
        tables = {name: processes.lag_matrix(x, columns - 1)[:n] for name, x in series.items()}
        tables["noise"] = np.random.default_rng(0).normal(size=(n, columns))
        times, gains = np.transpose(
            [compare(tables[name], mu * tables[name][:, 0].std()) for name, mu in cases]
        )
        ratios += [*gains]
        spread = f"{1e3 * times.min():.3g}-{1e3 * times.max():.3g}"
        row(f"{n:,}", columns, spread, *(f"{gain:.0f}x" for gain in gains))
    print(f"\nGeometric mean {geometric_mean(ratios):.0f}x, least {min(ratios):.1f}x")
    setup = "x = np.random.default_rng(0).normal(size=(10**6, 5))"
    seconds, megabytes = footprint(setup, "ls.count_pairs(x, 0.4)")
    print(f"A million points in 5 columns, μ = 0.4: {seconds:.1f} s, {megabytes:.0f} MB in all")
