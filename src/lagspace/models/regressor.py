"""A machine-learning estimator as a model."""

import copy
from typing import Any, Self

import numpy as np

from lagspace.models.model import FlexibleModel
from lagspace.runtime.arguments import whole
from lagspace.runtime.types import Floats, Integers, Lags
from lagspace.runtime.workers import run
from lagspace.series.lags import parse_lags, reach
from lagspace.series.recording import LagTable
from lagspace.series.splits import folds
from lagspace.series.values import as_floats


class Regressor(FlexibleModel):
    """Any estimator with scikit-learn's `fit` and `predict`, applied to the lags.

    The estimator is cloned, never changed. Its predictions of its own training data are held
    out: each block of time is predicted by a clone fitted on the others.

    Parameters
    ----------
    estimator : object
    lags : int or sequence
    n_folds : int
        The number of blocks.
    delay : int
        The spacing of the lags, when `lags` is a number.

    Examples
    --------
    >>> import lagspace as ls
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> x = ls.datasets.henon(500, rng=0)
    >>> errors = x - ls.Regressor(KNeighborsRegressor(1), lags=2).fit(x).predict(x)
    >>> bool(0 < errors[2:].std() < 0.05)
    True
    """

    _held_out: Floats

    def __init__(
        self, estimator: Any, lags: Lags = 3, *, n_folds: int = 10, delay: int = 1
    ) -> None:
        if isinstance(estimator, type) or not all(
            hasattr(estimator, m) for m in ("fit", "predict")
        ):
            raise TypeError(f"estimator must be an object with fit and predict, not {estimator!r}.")
        self.estimator = estimator
        self.lags = parse_lags(lags, delay)
        self.n_folds = whole("n_folds", n_folds, least=2)

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return 2 * self.n_folds + 4 * reach(self.lags)

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""

        def predict_block(fold: tuple[Integers, Integers]) -> Floats:
            return self._trained(table.take(fold[0])).evaluate(table.past[fold[1]])

        blocks = folds(table.rows, self.n_folds, reach(self.lags))
        held_out = np.concatenate(run(predict_block, blocks, label="Fitting"))
        return self._trained(table)._with(training=table, _held_out=held_out, rows=len(table.rows))

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        return as_floats(self.estimator.predict(past), f"The output of {self}").reshape(len(past))

    def held_out(self, positions: Integers) -> Floats:
        """Predictions of some training rows, each made without that row."""
        return self._held_out[positions]

    def _trained(self, table: LagTable) -> Self:
        clone = getattr(self.estimator, "__sklearn_clone__", None)
        estimator = clone() if clone else copy.deepcopy(self.estimator)
        estimator.fit(table.past, table.target)
        return self._with(estimator=estimator)

    def __repr__(self) -> str:
        return f"Regressor({type(self.estimator).__name__})"
