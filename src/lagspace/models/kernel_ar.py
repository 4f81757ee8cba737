"""Kernel regression on the lags, as a model."""

from dataclasses import replace
from math import comb
from typing import Self

import numpy as np

from lagspace.models import least_squares
from lagspace.models.flexible import FlexibleModel
from lagspace.models.model import Assessment
from lagspace.models.polynomial import Polynomial
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, Lags, Workers
from lagspace.runtime.workers import without_pool
from lagspace.series.lags import lags_argument, parse_lags
from lagspace.series.memory import fair_window
from lagspace.series.recording import LagTable
from lagspace.series.splits import evenly
from lagspace.smoothing.cross_validation import Bandwidth, CrossValidation, standardised
from lagspace.smoothing.smoother import Smoother

#: By default, cross-validation scores at most this many targets, against all the rows.
MAX_ROWS = 4000
#: `smooth_terms` spends at most a term on every so many rows, and so many in all.
ROWS_A_TERM, MOST_TERMS = 6, 120
#: A given bandwidth is as good as the best while its squared error is within this factor.
TOLERATED = 1.1


class KernelAR(FlexibleModel):
    """The Nadaraya-Watson estimate of the next value: Cheng & Tong's nonparametric model.

    On its own training data it predicts each value with that value left out, and with it
    any neighbours in time that would give it away.

    Parameters
    ----------
    lags : int or sequence
        The order, or the lags themselves. A driver's is ``("name", k)``.
    bandwidth : float, sequence, "paper" or None
        In standard deviations of the series. By default it is chosen by cross-validation; see
        `select_order`. Once fitted, the attribute holds the value that was chosen.
    kernel : {"gaussian", "epanechnikov"}
        The kernel K in each lag.
    delay, theiler, max_rows, workers
        As for `select_order`.

    Notes
    -----
    The prediction from lags z is Σ wᵢ xᵢ / Σ wᵢ over the training rows i, with the weight
    wᵢ = Π K((zₖ - zᵢₖ) / h) over the lags k.

    References
    ----------
    Cheng and Tong, On delay co-ordinates in stochastic dynamical systems, section 4.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(1000, rng=0)
    >>> errors = x - ls.KernelAR(2).fit(x).predict(x)
    >>> bool(errors[2:].std() < 0.02)
    True
    """

    @checks_options
    def __init__(
        self,
        lags: Lags,
        bandwidth: Bandwidth = None,
        *,
        kernel: str = "gaussian",
        delay: int = 1,
        theiler: int | None = None,
        max_rows: int | None = MAX_ROWS,
        workers: Workers = 1,
    ) -> None:
        self.inputs = parse_lags(lags, delay, least=0)
        self.bandwidth = bandwidth
        self.method = CrossValidation(kernel, bandwidth, workers=workers)
        self.theiler, self.max_rows = theiler, max_rows

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        method = replace(self.method, theiler=fair_window(table, self.theiler))
        bandwidth = method.bandwidth
        if self.inputs and not isinstance(bandwidth, float):
            scored = evenly(len(table.times), self.max_rows)
            bandwidth = float(method.score(table, scored).bandwidths[-1])
        method = replace(method, workers=without_pool(method.workers))
        return self._fitted(table, training=table, bandwidth=bandwidth, method=method)

    def assess(self, table: LagTable) -> Assessment:
        """A smoother always has some bias, which says nothing of whether its lags are enough.

        So the bias is set aside, unless a better bandwidth would have removed much of it.
        """
        found = super().assess(table)
        if not self.inputs:
            return found._replace(terms=None)
        if self.method.bandwidth is not None:
            scored = evenly(len(table.times), self.max_rows)
            method = replace(self.method, bandwidth=None, theiler=fair_window(table, self.theiler))
            best = method.score(table, scored)
            errors = (table.target - found.predictions)[scored]
            if np.mean(errors**2) > TOLERATED * best.left_out[-1].mean():
                return found
        # A left-out estimate leans away from its own row, so it is a term only if it is the best.
        terms = np.column_stack([smooth_terms(table.past), found.predictions])
        weight = least_squares.solve(terms, table.target)[1][-1]
        return found._replace(terms=terms if weight > 0.5 else terms[:, :-1])

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        if not self.inputs:
            return np.full(len(past), self.training.target.mean())
        return self._smooth(past, np.full(len(past), -np.inf))

    def held_out(self, positions: Integers) -> Floats:
        """Predictions of some training rows, each made without that row."""
        # With no lags, leaving a value out of the mean would make the mean predict it, inversely.
        if not self.inputs:
            return self.evaluate(self.training.past[positions])
        return self._smooth(self.training.past[positions], self.training.clock[positions])

    def _smooth(self, past: Floats, times: Floats) -> Floats:
        table, method = self.training, self.method
        points = standardised(table.past, table)
        smoother = Smoother(points, table.target, table.clock, method.kernel, method.theiler)
        last = np.arange(len(self.inputs)) == len(self.inputs) - 1
        bandwidth = np.array([self.bandwidth], float)
        found = smoother.estimate(standardised(past, table), times, bandwidth, last, method.workers)
        return found.values[:, -1, 0]

    def __str__(self) -> str:
        return f"KernelAR({lags_argument(self.inputs)})"

    def __repr__(self) -> str:
        known = isinstance(self.bandwidth, float)
        return f"{self}: bandwidth {self.bandwidth:.3g}" if known else str(self)


def smooth_terms(past: Floats) -> Floats:
    """A basis for smooth functions of some lags, as rich as the rows allow."""
    rows, lags = past.shape
    room = min(rows // ROWS_A_TERM, MOST_TERMS)
    standard = ((past - past.mean(axis=0)) / np.maximum(past.std(axis=0), 1e-100)).clip(-3, 3)
    highest = min(8, 2 * room // (3 * lags))  # each lag's own powers come before products
    degrees = range(2, 9)
    degree = max(
        (d for d in degrees if comb(lags + d, d) + lags * max(highest - d, 0) <= room), default=1
    )
    alone = [standard**power for power in range(degree + 1, highest + 1)]
    return np.column_stack([Polynomial(lags=lags, degree=degree).design(standard), *alone])
