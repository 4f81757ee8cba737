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
    of None in it becomes 0. Its predictions of its own training data are held out, and a test
    always fits it afresh. An estimator from outside scikit-learn is copied as it stands, so pass
    it unfitted if its `fit` adds to what it has already learnt.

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

    Notes
    -----
    The rows are cut into `n_folds` blocks of time. Each block is predicted by a clone fitted on
    the other rows, less those that are within the deepest lag of the block.

    References
    ----------
    Burman, Chow and Nolan (1994), Biometrika 81, 351-358, for the margin around held-out rows.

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
        # An unfitted stack of estimators hides its predict, so its class is asked too.
        if isinstance(estimator, type) or not all(
            hasattr(estimator, m) or hasattr(type(estimator), m) for m in ("fit", "predict")
        ):
            raise TypeError(f"estimator must be an object with fit and predict, not {estimator!r}.")
        if any(hasattr(p, "predict") and _clone(p) is p for p in _parts(estimator).values()):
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
        estimator, users = _clone(self._form), _parts(self._form)
        for key, part in _parts(estimator).items():
            if key not in users and getattr(part, "random_state", 0) is None:
                part.random_state = 0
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


def _parts(estimator: Any) -> dict[int, Any]:
    """By id: an estimator, and the estimators and splitters in it, even in a search's grid."""
    parts, pending = {}, [estimator]
    while pending:
        part = pending.pop()
        if isinstance(part, list | tuple | dict):
            pending += part.values() if isinstance(part, dict) else part
        elif id(part) not in parts and any(hasattr(type(part), m) for m in ("fit", "split")):
            parts[id(part)] = part
            pending += getattr(part, "__dict__", {}).values()
    return parts
