"""`count_pairs` beside scipy's and scikit-learn's trees, set-up included on both sides.

The noise has independent columns; the other tables are lags of one series.
The trees take minutes on the largest tables. With --keep FILE, those times are measured once.
"""

import argparse
import json
from functools import partial
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import KDTree

import lagspace as ls
from benchmarks.harness import footprint, geometric_mean, heading, in_child, real, row
from tests import processes

TIME_OUT = 30.0
#: A peer that takes less than this is timed afresh in every run.
SLOW = 0.5
MUS = 0.05, 0.4


def scipy_count(points, radius):
    tree = cKDTree(points)
    return (int(tree.count_neighbors(tree, radius, p=np.inf)) - len(points)) // 2


def sklearn_count(points, radius):
    tree = KDTree(points, metric="chebyshev")
    return (int(tree.two_point_correlation(points, radius)[0]) - len(points)) // 2


def timed(count, points, radius):
    """The count, and its best time on the processor."""
    times = []
    while sum(times) < 0.1:
        start = process_time()
        found = count(points, radius)
        times.append(process_time() - start)
    return found, min(times)


def compare(points, radius, kept):
    """Our time, and the faster peer's over it."""
    count, ours = timed(ls.count_pairs, points, radius)
    key = f"{count} pairs in {points.shape} within {radius}"
    if key in kept:
        return ours, kept[key] / ours
    fastest = TIME_OUT
    for peer in scipy_count, sklearn_count:
        # A peer is stopped once it can't be the faster, even with half of a core.
        outcome = in_child(partial(timed, peer, points, radius), 2 * max(fastest, 1))
        if outcome:
            assert outcome[0] == count
            fastest = min(fastest, outcome[1])
    if fastest > SLOW:
        kept[key] = fastest
    return ours, fastest / ours


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sizes", type=int, nargs="*", default=[512, 8192, 100_000])
    parser.add_argument("--keep", type=Path, help="a JSON file of the peers' slow times")
    options = parser.parse_args()
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    length = max(options.sizes) + 8
    series = {"Hénon": ls.datasets.henon(length, rng=0)}
    if (ecg := real("ecg")) is not None:
        series["ECG"] = ecg
    cases = list(product(["noise", *series], MUS))
    heading("Pair counts", "points", "columns", "ms", *(f"{name} {mu}" for name, mu in cases))
    ratios = []
    for n, columns in product(options.sizes, [2, 3, 5, 8]):
        tables = {name: processes.lag_matrix(x, columns - 1)[:n] for name, x in series.items()}
        tables["noise"] = np.random.default_rng(0).normal(size=(n, columns))
        times, gains = np.transpose(
            [compare(tables[name], mu * tables[name][:, 0].std(), kept) for name, mu in cases]
        )
        if options.keep:
            options.keep.write_text(json.dumps(kept, indent=1))
        ratios += [*gains]
        spread = f"{1e3 * times.min():.3g}-{1e3 * times.max():.3g}"
        row(f"{n:,}", columns, spread, *(f"{gain:.0f}x" for gain in gains))
    print(f"\nGeometric mean {geometric_mean(ratios):.0f}x, least {min(ratios):.1f}x")
    setup = "x = np.random.default_rng(0).normal(size=(10**6, 5))"
    seconds, megabytes = footprint(setup, "ls.count_pairs(x, 0.4)")
    print(f"A million points in 5 columns, μ = 0.4: {seconds:.1f} s, {megabytes:.0f} MB in all")
