"""How good the optimised spaces and the fitted models are, and the cost of one evaluation."""

from functools import partial

import numpy as np

import lagspace as ls
from benchmarks.counting import scipy_count
from benchmarks.harness import heading, over_seeds, row, timed
from lagspace.reconstruction.predictability import Predictability
from lagspace.series.inputs import as_recording
from lagspace.series.lags import consecutive
from tests import processes

B1 = [1, -1.4, 0.3, 0.2]


def lorenz(seed, n=4096):
    return ls.datasets.lorenz(n, beta=1.6, rng=seed)


def fresh_scores(terms, count, joint, seed):
    """S_j of a space on a long trajectory that it never saw."""
    space = ls.optimize_space(lorenz(seed), terms, n_directions=count, joint=joint, rng=seed)
    fresh = lorenz(1000, 20_000)
    y = space.transform(fresh)
    return [ls.conditional_probability(fresh, y[:, : j + 1], mu=0.05).value for j in range(count)]


def directions_kept(process, seed):
    return ls.optimize_space(process(seed), rng=seed).n_directions


def recovery(share, seed):
    x = processes.with_outliers(ls.datasets.cubic_henon(8192, rng=seed), seed, share)
    model = ls.Polynomial("x1^2 + x2 + x3^3")
    fits = ls.fit_model(x, model, rng=seed), model.fit(x)
    return [np.abs([fit.intercept, *fit.coefficients] - np.array(B1)).max() for fit in fits]


def tree_share(x, y):
    points = np.column_stack([y, x]) / np.append(y.std(axis=0), x.std())
    return scipy_count(points, 0.05) / scipy_count(points[:, :-1], 0.05)


if __name__ == "__main__":
    heading("Lorenz, on a fresh trajectory: least to most of 6 seeds", "search", "S1", "S2", "S3")
    for name, settings in {
        "one after another": (4, 3, False),
        "joint": (4, 3, True),
        "cubic terms": (ls.Polynomial(lags=4, degree=3), 1, False),
    }.items():
        scores = over_seeds(partial(fresh_scores, *settings), range(6))
        row(name, *(f"{each.min():.3f}-{each.max():.3f}" for each in scores.T))
    kept = over_seeds(partial(directions_kept, lorenz), range(6))
    print(f"\nDirections kept by default: {kept.tolist()}")
    kept = over_seeds(partial(directions_kept, partial(processes.white, 500)), range(100))
    print(f"White noise, 500 points: no direction in {np.sum(kept == 0)} runs of 100")

    heading("Equation B.1: largest error in 10 seeds", "outliers", "fit_model", "least squares")
    for share in 0, 0.01:
        row(f"{share:.0%}", *over_seeds(partial(recovery, share), range(10)).max(axis=0))

    heading("One evaluation of S, 4,096 points", "directions", "ms", "cKDTree", "ratio")
    recording, lags = as_recording(lorenz(0)), consecutive(4)
    table = recording.table(lags, recording.times(lags))
    judge = Predictability(table, 0.05, 0)
    y = table.past @ np.array([[1, -0.27, 0.002, 0.006], [1, -1, 0.24, -0.006], [0, 0, 0, 1]]).T
    for j in 1, 2, 3:
        fixed, new = [*map(judge.column, y.T[: j - 1])], y[:, j - 1].copy()
        counts, ours = timed(lambda fixed=fixed, new=new: judge.counts([*fixed, judge.column(new)]))
        share, peer = timed(partial(tree_share, table.target, y[:, :j]))
        np.testing.assert_allclose(counts[0] / counts[1], share)
        row(j, 1e3 * ours, 1e3 * peer, f"{peer / ours:.0f}x")
