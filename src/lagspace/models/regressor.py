"""A machine-learning estimator as a model."""

import copy
from typing import Any, Self

import numpy as np

from lagspace.models.flexible import FlexibleModel
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, Lags
from lagspace.runtime.workers import run
from lagspace.series.lags import parse_lags, reach
from lagspace.series.recording import LagTable
from lagspace.series.splits import folds
from lagspace.series.values import as_floats


class Regressor(FlexibleModel):
    """Any estimator with scikit-learn's `fit` and `predict`, applied to the lags.

    The estimator is cloned, never changed, and sees only copies of the data. Any `random_state`
    of None becomes 0. Its predictions of its own training data are held out: each block of time
    is predicted by a clone fitted on the others. A test always fits it afresh in that way.

    Parameters
    ----------
    estimator : object
        With ``fit(X, y)`` and ``predict(X)``. Column 0 of X is the first of `lags`.
    lags : int or sequence
        How many lags it reads, or which. A driver's is ``("name", k)``.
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

    @checks_options
    def __init__(
        self, estimator: Any, lags: Lags = 3, *, n_folds: int = 10, delay: int = 1
    ) -> None:
        if isinstance(estimator, type) or not all(
            hasattr(estimator, m) for m in ("fit", "predict")
        ):
            raise TypeError(f"estimator must be an object with fit and predict, not {estimator!r}.")
        parts = [estimator, *_parameters(estimator).values()]
        if any(hasattr(part, "predict") and _clone(part) is part for part in parts):
            raise TypeError(
                "A frozen estimator can't be fitted without the rows that it is to predict. "
                "Pass the estimator inside it, or its predictions of data that it has not seen."
            )
        # Every fit starts from the form as given, since a copy of a fit may remember its rows.
        self.estimator = self._form = estimator
        self.inputs = parse_lags(lags, delay)
        self.n_folds = check_integer("n_folds", n_folds, least=2)

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return 2 * self.n_folds + 4 * reach(self.inputs)

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        estimator = _clone(self._form)
        for name, value in _parameters(estimator).items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: 0})
        estimator.fit(table.past.copy(), table.target.copy())
        return self._fitted(table, estimator=estimator, training=table)

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        predictions = self.estimator.predict(past.copy())
        return as_floats(predictions, f"The output of {self}").reshape(len(past))

    def held_out(self, positions: Integers) -> Floats:
        """Predictions of some training rows, each made without its block of time."""
        table = self.training

        def predict_block(fold: tuple[Integers, Integers]) -> Floats:
            return self.fit_table(table.take(fold[0])).evaluate(table.past[fold[1]])

        blocks = folds(table.times, self.n_folds, reach(self.inputs))
        return np.concatenate(run(predict_block, blocks, label="Fitting"))[positions]

    def __repr__(self) -> str:
        return f"Regressor({type(self.estimator).__name__})"


def _clone(estimator: Any) -> Any:
    clone = getattr(estimator, "__sklearn_clone__", None)
    return clone() if clone else copy.deepcopy(estimator)


def _parameters(estimator: Any) -> dict[str, Any]:
    """A scikit-learn estimator's settings, with those of its parts."""
    return dict(getattr(estimator, "get_params", dict)())
