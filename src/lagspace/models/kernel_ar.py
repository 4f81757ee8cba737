"""Kernel regression on the lags, as a model."""

from typing import Self

import numpy as np

from lagspace.models.model import FlexibleModel
from lagspace.runtime.types import Floats, Integers, Lags, Workers
from lagspace.series.lags import lags_argument, parse_lags
from lagspace.series.recording import LagTable
from lagspace.series.splits import evenly, row_cap
from lagspace.smoothing.cross_validation import Bandwidth, CrossValidation, standardised
from lagspace.smoothing.smoother import Smoother

#: By default, cross-validation scores at most this many targets, against all the rows.
MAX_ROWS = 4000


class KernelAR(FlexibleModel):
    """The Nadaraya-Watson estimate of the next value: Cheng & Tong's nonparametric model.

    On its own training data it predicts each value with that value left out.

    Parameters
    ----------
    lags : int or sequence
    bandwidth : float, sequence, "paper" or None
        In standard deviations of the series. By default it is chosen by cross-validation; see
        `select_order`. Once fitted, the attribute holds the value that was chosen.
    kernel : {"gaussian", "epanechnikov"}
    delay, theiler, max_rows, workers
        As for `select_order`.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(1000, rng=0)
    >>> errors = x - ls.KernelAR(2).fit(x).predict(x)
    >>> bool(errors[2:].std() < 0.02)
    True
    """

    def __init__(
        self,
        lags: Lags,
        bandwidth: Bandwidth = None,
        *,
        kernel: str = "gaussian",
        delay: int = 1,
        theiler: int = 0,
        max_rows: int | None = MAX_ROWS,
        workers: Workers = 1,
    ) -> None:
        self.lags = parse_lags(lags, delay, least=0)
        self.bandwidth = bandwidth
        self.method = CrossValidation(kernel, bandwidth, theiler, workers)
        self.max_rows = row_cap(max_rows)

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        bandwidth = self.method.bandwidth
        if self.lags and not isinstance(bandwidth, float):
            scored = evenly(len(table.rows), self.max_rows)
            bandwidth = float(self.method.score(table, scored, nested=False).bandwidths[-1])
        return self._with(training=table, bandwidth=bandwidth, rows=len(table.rows))

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        if not self.lags:
            return np.full(len(past), self.training.target.mean())
        return self._smooth(past, np.full(len(past), -np.inf))

    def held_out(self, positions: Integers) -> Floats:
        """Predictions of some training rows, each made without that row."""
        # With no lags, leaving a value out of the mean would make the mean predict it, inversely.
        if not self.lags:
            return self.evaluate(self.training.past[positions])
        return self._smooth(self.training.past[positions], self.training.clock[positions])

    def _smooth(self, past: Floats, times: Floats) -> Floats:
        table, method = self.training, self.method
        points = standardised(table.past, table)
        smoother = Smoother(points, table.target, table.clock, method.kernel, method.theiler)
        last = np.arange(len(self.lags)) == len(self.lags) - 1
        bandwidth = np.array([self.bandwidth], float)
        found = smoother.estimate(standardised(past, table), times, bandwidth, last, method.workers)
        return found.values[:, -1, 0]

    def __str__(self) -> str:
        return f"KernelAR({lags_argument(self.lags)})"

    def __repr__(self) -> str:
        known = isinstance(self.bandwidth, float)
        return f"{self}: bandwidth {self.bandwidth:.3g}" if known else str(self)
