"""Manuca & Savit's Tables I-III beside a Python loop over cKDTree; threads; a long `check`."""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.spatial import cKDTree

import lagspace as ls
from benchmarks.harness import footprint, heading, real, row, timed
from tests import processes

TABLES = ["residual_delta1", "residual_delta2", "rho1", "rho2", "rho3", "phi", "xi1", "xi2", "xi3"]
PEER_REPLICATES = 30


def tree_indicators(columns, scales, mu, indicators):
    """Each indicator (A, B, C), making every distinct count once."""
    n, counts = len(columns["x"]), {}

    def count(*names):
        key = frozenset(names)
        if names and key not in counts:
            tree = cKDTree(np.column_stack([columns[k] / scales[k[0]] for k in names]))
            counts[key] = (tree.count_neighbors(tree, mu, p=np.inf) - n) / 2
        return counts.get(key, n * (n - 1) / 2)

    return [
        1 - count(a, *b) / count(*b) / (count(a, *b, c) / count(*b, c)) for a, b, c in indicators
    ]


def regress(target, past):
    design = np.column_stack([np.ones(len(past)), past])
    coefficients = np.linalg.lstsq(design, target)[0]
    return coefficients, design @ coefficients


def tree_tables(x):
    table = processes.lag_matrix(x, 6)
    _, f = regress(table[:, 0], table[:, 1:])
    r = table[:, 0] - f
    columns = {"x": table[2:, 0], "f": f[2:], "r": r[2:], "r1": r[1:-1], "r2": r[:-2]}
    columns |= {f"x{k}": table[2:, k] for k in (1, 2, 3)}
    indicators = [("r", [], "r1"), ("r", ["r1"], "r2"), *(("r", [], f"x{k}") for k in (1, 2, 3))]
    indicators += [("x", [], "f"), *(("x", ["f"], f"x{k}") for k in (1, 2, 3))]
    return tree_indicators(columns, {k: columns[k].std() for k in "xfr"}, 0.4, indicators)


def tree_tables_loop(x):
    table, rng = processes.lag_matrix(x, 6), np.random.default_rng(0)
    coefficients, f = regress(table[:, 0], table[:, 1:])
    for _ in range(PEER_REPLICATES):
        shocks = coefficients[0] + rng.choice(table[:, 0] - f, len(x))
        tree_tables(lfilter([1], np.append(1, -coefficients[1:]), shocks))


if __name__ == "__main__":
    x = ls.datasets.henon_sum(512, rng=0)
    heading("Resampling, 512 points", "call", "ms a replicate", "cKDTree loop", "ratio")
    tables = partial(ls.significance, x, ls.AR(6), TABLES, rng=0)
    found, ours = timed(tables, 2)
    np.testing.assert_allclose([found[name].statistic for name in TABLES], tree_tables(x))
    peer = timed(partial(tree_tables_loop, x), 2)[1] / PEER_REPLICATES * 1000
    row("Tables I-III", ours, peer, f"{peer / ours:.0f}x")

    heading("Two threads", "job", "one thread, s", "two", "ratio")
    points = processes.lag_matrix(processes.white(400_000, 0), 4)
    for name, call in {
        "Tables I-III, 20,000 replicates": partial(tables, n_resamples=20_000),
        "count_pairs, 400,000 x 5": partial(ls.count_pairs, points, 0.8),
        "check, 2,000 points": partial(ls.check, processes.ar2(2000, 0), rng=0),
    }.items():
        one, two = (timed(partial(call, workers=workers), 5)[1] for workers in (1, 2))
        row(name, one, two, f"{one / two:.2f}x")

    if real("ecg") is not None:
        heading("check on the ECG", "points", "seconds", "MB")
        for n in 65_000, 650_000:
            row(f"{n:,}", *footprint(f"x = real('ecg')[:{n}]", "ls.check(x, rng=0)"))
    weak = [processes.planted(100_000, seed, size=0.06) for seed in range(10)]
    named = sum(3 in ls.check(x, ls.AR(2), rng=0, workers=-1).mean.lags for x in weak)
    print(f"\nA tenth of the planted lag, at 100,000 points, is named in {named} runs of 10")
