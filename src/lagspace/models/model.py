"""What every candidate model can do."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from lagspace.runtime.types import Floats, Integers, Lag, SeriesLike
from lagspace.runtime.workers import checkpoint
from lagspace.series.recording import LagTable, Recording, read


class Model(ABC):
    """A rule that predicts each value of a series from some of its lags."""

    #: The lags that the model reads, in samples.
    lags: tuple[Lag, ...]
    #: The number of rows that it was fitted on; None until it is fitted.
    rows: int | None = None

    def fit(self, x: SeriesLike, *, exog: Any = None) -> Self:
        """A new model of the same form, fitted to `x`. This one is unchanged."""
        recording = read(x, exog)
        rows = recording.rows(self.lags, least=self.least_rows)
        return self.fit_table(recording.table(self.lags, rows))

    def predict(self, x: SeriesLike, *, exog: Any = None) -> Any:
        """One-step predictions: an array as long as `x`, NaN where a lag is missing.

        A list of trials gives a list of arrays.
        """
        recording = read(x, exog, vary=False)
        return recording.restore(self.predictions(recording))

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return len(self.lags) + 2

    @abstractmethod
    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""

    @abstractmethod
    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""

    def predictions(self, recording: Recording, rows: Integers | None = None) -> Floats:
        """One-step predictions on a recording's time line: at `rows`, or wherever possible."""
        if self.rows is None:
            raise ValueError(f"{self} is not fitted yet; use model.fit(x).predict(x).")
        table = recording.table(
            self.lags, recording.predictable(self.lags) if rows is None else rows
        )
        return recording.spread(
            self.predict_table(table) if len(table.rows) else table.target, table.rows
        )

    def predict_table(self, table: LagTable) -> Floats:
        """The prediction for each row of a lag table."""
        return self.evaluate(table.past)

    def simulate(self, recording: Recording, rows: Integers, shocks: Floats) -> Floats:
        """Series, (batch, time), in which each of `rows` is the model's prediction plus a shock."""
        series = np.tile(recording.values, (len(shocks), 1))
        bound = 1e6 * np.nanmax(np.abs(recording.values))
        with np.errstate(all="ignore"):
            for k in range(len(rows)):
                checkpoint()
                past = recording.past(self.lags, rows[k : k + 1], series)[:, 0]
                # Estimators refuse infinity, so a diverging replicate is held at the bound.
                value = np.nan_to_num(self.evaluate(past) + shocks[:, k], nan=bound)
                series[:, rows[k]] = value.clip(-bound, bound)
        return series

    def _with(self, **attributes: Any) -> Self:
        """A copy with some attributes changed."""
        changed = copy.copy(self)
        vars(changed).update(attributes)
        return changed


class FlexibleModel(Model):
    """A model that can memorise its data, and so predicts its own training rows held out."""

    training: LagTable

    @abstractmethod
    def held_out(self, positions: Integers) -> Floats:
        """Predictions of some training rows, each made without that row."""

    def predict_table(self, table: LagTable) -> Floats:
        """The prediction for each row of a lag table; held out where it is a training row."""
        positions = self._positions(table)
        seen = positions >= 0
        predictions = np.empty(len(seen))
        if seen.any():
            predictions[seen] = self.held_out(positions[seen])
        if not seen.all():
            predictions[~seen] = self.evaluate(table.past[~seen])
        return predictions

    def _positions(self, table: LagTable) -> Integers:
        """Where each row is in the training table, or -1. The series may be cut differently."""
        training = self.training
        mix = np.random.default_rng(0).random(len(self.lags))
        known, asked = (t.target + (t.past * mix).sum(axis=1) for t in (training, table))
        order = known.argsort()
        ascending = known[order]
        by_value = order[np.searchsorted((ascending[1:] + ascending[:-1]) / 2, asked)]
        by_time = np.searchsorted(training.rows, table.rows).clip(max=len(order) - 1)
        # A copy in single precision is still the same series.
        slack = min(2e-7 * np.abs(training.target).max(), 1e-3 * training.scale)
        distinct = np.diff(ascending).all()
        positions = np.full(len(asked), -1)
        for guess in by_value, by_time:
            same = np.isclose(
                training.past[guess], table.past, 0, slack * training.scales / training.scale
            ).all(axis=1)
            same &= np.abs(training.target[guess] - table.target) <= slack
            # On a grid, a new row can equal a training row by chance; a shared stretch can't.
            if same.sum() >= min(len(same), len(order)) / 2 or distinct:
                positions[same] = guess[same]
        return positions
