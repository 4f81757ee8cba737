"""Gaussian process regression on all the rows at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular

from lagspace.runtime.types import Floats, Integers
from lagspace.runtime.workers import checkpoint, spans
from lagspace.series.splits import evenly

#: The likelihood is maximised on this many rows, as each trial costs their cube.
TUNING_ROWS = 300
#: Below this, round-off makes the covariance matrix indefinite.
LEAST_NOISE = 1e-13
#: Covariances computed at once, so that they stay in the cache.
BATCH = 2**16


class Kernel(NamedTuple):
    """The covariance 1 / (1 + Σ (rate * difference)²), plus `noise` between a row and itself."""

    #: For each column, the reciprocal of its length scale.
    rates: Floats
    noise: float

    def __call__(self, a: Floats, b: Floats) -> Floats:
        """The covariance of each row of `a` with each of `b`, without the noise."""
        a, b = a * self.rates, b * self.rates
        left = np.column_stack([a, 1 + np.vecdot(a, a), np.ones(len(a))])
        right = np.column_stack([-2 * b, np.ones(len(b)), np.vecdot(b, b)])
        spread: Floats = left @ right.T
        return np.reciprocal(spread, out=spread)

    def factor(self, covariance: Floats) -> Floats:
        """The Cholesky factor of a covariance with the noise added, or as much more as it takes."""
        checkpoint()
        noisy = covariance.copy()
        noisy.flat[:: len(noisy) + 1] += self.noise
        lower, failed = lapack.dpotrf(noisy.T, lower=True, overwrite_a=True)
        if failed and self.noise < 1:
            return self._replace(noise=10 * self.noise).factor(covariance)
        return np.asarray(lower)

    def deviance(self, points: Floats, target: Floats) -> float:
        """Minus twice the log likelihood of the tuning rows, at the best amplitude."""
        rows = evenly(len(points), TUNING_ROWS)
        return _likelihood(self.factor(self(points[rows], points[rows])), target[rows])[0]

    @classmethod
    def tuned(cls, points: Floats, target: Floats, design: Floats | None = None) -> "Kernel":
        """The most likely kernel for standardised points and a target of mean zero.

        The rates' logarithms are combinations of the columns of `design`, (column, parameter).
        By default all the rates are equal; the identity gives each column its own.
        """
        from scipy.optimize import minimize

        rows, dimension = evenly(len(points), TUNING_ROWS), points.shape[1]
        points, target = points[rows], target[rows]
        basis = np.ones((dimension, 1)) if design is None else design

        def kernel(logs: Floats) -> Kernel:
            return cls(np.exp(basis @ logs[1:]) / np.sqrt(2 * dimension), np.exp(3 * logs[0]))

        def deviance(logs: Floats) -> tuple[float, Floats]:
            trial = kernel(logs)
            covariance = trial(points, points)
            lower = trial.factor(covariance)
            value, weights = _likelihood(lower, target)
            inverse = lapack.dpotri(lower, lower=True, overwrite_c=True)[0]
            slope = inverse + inverse.T - np.outer(weights, weights)  # in each covariance
            by_noise = 3 * trial.noise * (np.trace(inverse) - weights @ weights)
            slope *= covariance * covariance
            apart = slope.sum(axis=0) @ points**2 - (points * (slope @ points)).sum(axis=0)
            gradient = np.append(by_noise, -4 * (trial.rates**2 * apart) @ basis)
            return value / len(rows), gradient / len(rows)

        # The noise is in thirds of its logarithm, so that the deviance curves alike every way.
        bounds = [(np.log(LEAST_NOISE) / 3, 2)] + [(-7, 3)] * basis.shape[1]
        start = np.append(-2, np.zeros(basis.shape[1]))
        options: Any = {
            "ftol": 1e-3 / basis.shape[1],
            "maxfun": 12 + 3 * basis.shape[1],
            "maxls": 5,
        }
        return kernel(minimize(deviance, start, jac=True, bounds=bounds, options=options).x)


class GaussianProcess:
    """The posterior mean of a Gaussian process of mean zero.

    `points` is (row, column) and `targets` is (row,) or (row, output). Each of `left_out` lists
    some rows, for `held_out`. Time grows with the cube of the rows.
    """

    def __init__(
        self, points: Floats, targets: Floats, kernel: Kernel, left_out: Sequence[Integers] = ()
    ) -> None:
        self.points, self.kernel = points, kernel
        lower = kernel.factor(kernel(points, points))
        white = solve_triangular(lower, targets, lower=True, check_finite=False)
        self.weights = _unwhiten(lower, white)
        self._without: list[Floats] = []
        if left_out:
            # To leave rows out is to let each have a free offset, which is then regressed away.
            inverse = lapack.dtrtri(lower, lower=True)[0]
            rests = [_residual(white, inverse[:, rows]) for rows in left_out]
            weights = _unwhiten(lower, np.column_stack(rests))
            self._without = [each.reshape(white.shape) for each in np.hsplit(weights, len(rests))]

    def predict(self, queries: Floats) -> Floats:
        """The mean at each query, (query,) or (query, output)."""
        parts = spans(len(queries), BATCH // len(self.points))
        return np.concatenate([self.kernel(queries[k], self.points) @ self.weights for k in parts])

    def held_out(self, queries: Floats, groups: Integers) -> Floats:
        """The mean at each query, had its group of the `left_out` rows never been seen."""
        means = np.empty((len(queries), *self.weights.shape[1:]))
        for span in spans(len(queries), BATCH // len(self.points)):
            covariance, within = self.kernel(queries[span], self.points), groups[span]
            for group in set(within.tolist()):
                means[span][within == group] = covariance[within == group] @ self._without[group]
        return means


def _likelihood(lower: Floats, target: Floats) -> tuple[float, Floats]:
    """The deviance, and the rows' weights in units of the best amplitude."""
    weights = cho_solve((lower, True), target, check_finite=False)
    variance = float(weights @ target) / len(target) + np.finfo(float).tiny
    deviance = len(target) * np.log(variance) + 2 * np.log(lower.diagonal()).sum()
    return float(deviance), weights / np.sqrt(variance)


def _unwhiten(lower: Floats, white: Floats) -> Floats:
    return np.asarray(solve_triangular(lower, white, lower=True, trans="T", check_finite=False))


def _residual(values: Floats, columns: Floats) -> Floats:
    """What least squares on some columns leaves. A second pass mends the first's round-off."""
    inverse = np.linalg.inv(columns.T @ columns)
    for _ in range(2):
        values = values - columns @ (inverse @ (columns.T @ values))
    return values
