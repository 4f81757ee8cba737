"""A smooth rule for the next value, whose slopes can be trusted."""

from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular

from lagspace.runtime.types import Floats, Seed, Workers
from lagspace.runtime.workers import run, spans
from lagspace.series.recording import LagTable
from lagspace.series.splits import evenly
from lagspace.smoothing.process import BATCH, GaussianProcess, Kernel

#: Clean data says nothing of the slopes off its attractor, where a fit is then often unstable
#: (five times the true exponent for Lorenz). This much noise on the lags, in standard deviations,
#: teaches it to come back. Less fails on some flows, and more flattens the slopes.
JITTER = 0.0015
TUNING_ROWS, CENTRES, FOLDS = 200, 300, 4
#: A few lags suit a map with corners; many average out noise, and unfold a flow.
LAG_COUNTS = 3, 7, 10
#: Those within this much deviance of the likeliest, on the tuning rows, are fitted and compared.
CONTENDING = 60


class SparseProcess(GaussianProcess):
    """A process centred on a few of the points and fitted to all: the subset of regressors."""

    def __init__(self, points: Floats, target: Floats, kernel: Kernel) -> None:
        self.points, self.kernel = points[evenly(len(points), CENTRES)], kernel
        lower = kernel._replace(noise=1e-12).factor(kernel(self.points, self.points))
        features = solve_triangular(
            lower, kernel(points, self.points).T, lower=True, check_finite=False, overwrite_b=True
        )
        parts = [*zip(*(np.array_split(a, FOLDS, -1) for a in (features, target)), strict=True)]
        grams = np.array([part @ part.T for part, _ in parts])
        moments = np.array([part @ values for part, values in parts])
        gram, moment = grams.sum(axis=0) + kernel.noise * np.eye(len(lower)), moments.sum(axis=0)
        # All the rows, and then without each fold.
        fits = [*map(np.linalg.solve, [gram, *(gram - grams)], [moment, *(moment - moments)])]
        errors = [y - fit @ part for fit, (part, y) in zip(fits[1:], parts, strict=True)]
        #: The root mean square error on each fold, of the fit to the others.
        self.error = float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))
        self._weights: Floats = solve_triangular(lower.T, np.transpose(fits))
        self.weights = self._weights[:, 0]

    def gradients(self, queries: Floats) -> Floats:
        """(fit, query, column): the slopes of the whole fit, and then without each fold."""
        centres = np.column_stack([self.points, np.ones(len(self.points))])
        moments = np.einsum("cf,ck->cfk", self._weights, centres).reshape(len(centres), -1)
        parts = spans(len(queries), BATCH // len(centres))
        pulls = np.concatenate([self.kernel(queries[k], self.points) ** 2 @ moments for k in parts])
        pulls = pulls.reshape(len(queries), FOLDS + 1, -1).swapaxes(0, 1)
        return np.asarray(2 * self.kernel.rates**2 * (pulls[..., :-1] - pulls[..., -1:] * queries))


class Dynamics:
    """A line in the first lag, plus a Gaussian process whose length scales grow with the lag."""

    def __init__(self, table: LagTable, seed: Seed, jitter: float = JITTER) -> None:
        self.table, generator = table, np.random.default_rng(seed)
        self.centre, self.scales = table.past.mean(axis=0), np.where(table.scales, table.scales, 1)
        self.level, self.scale = table.target.mean(), table.scale
        points = self._standard(table.past) + generator.normal(0, jitter, table.past.shape)
        target = (table.target - self.level) / self.scale
        self.slope = target @ points[:, 0] / (points[:, 0] @ points[:, 0])
        self.rows = points, target - self.slope * points[:, 0]

        count = len(table.lags)
        design = np.vander(np.arange(count) / count, 2) if count > 3 else np.eye(count)
        tuning = [each[evenly(len(each), TUNING_ROWS)] for each in self.rows]
        self.kernel = Kernel.tuned(tuning[0], tuning[1], design)
        self.deviance = self.kernel.deviance(*tuning)

    @classmethod
    def best(cls, table: LagTable, seed: Seed, workers: Workers) -> Self:
        """The fit to as many of a table's first lags as predict best."""
        counts = sorted({min(count, len(table.lags)) for count in LAG_COUNTS})
        tables = [table.columns(range(count)) for count in counts]
        fits = run(partial(cls, seed=seed), tables, workers, "Fitting")
        least = min(fit.deviance for fit in fits)
        contenders = [fit for fit in fits if fit.deviance <= least + CONTENDING]
        return min(contenders, key=lambda fit: fit.process.error)

    @cached_property
    def process(self) -> SparseProcess:
        """The fit to all the rows, which is most of the work."""
        return SparseProcess(*self.rows, self.kernel)

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`."""
        points = self._standard(past)
        standard = self.slope * points[:, 0] + self.process.predict(points)
        return np.asarray(self.level + self.scale * standard)

    def slopes(self, past: Floats) -> Floats:
        """(fit, row, lag): those of the whole fit, and then without each fold."""
        slopes = self.process.gradients(self._standard(past))
        slopes[..., 0] += self.slope
        return np.asarray(slopes * self.scale / self.scales)

    def _standard(self, past: Floats) -> Floats:
        return np.asarray((past - self.centre) / self.scales)
