"""Models that can memorise their data, and so are only ever scored on rows held out from them."""

from abc import abstractmethod

import numpy as np

from lagspace.models.model import Assessment, Model
from lagspace.runtime.types import Floats, Integers
from lagspace.series.recording import LagTable


class FlexibleModel(Model):
    """A test cross-fits it afresh, since there is no knowing which rows it has seen."""

    training: LagTable

    @abstractmethod
    def held_out(self, positions: Integers) -> Floats:
        """Predictions of some training rows, each made without that row."""

    def assess(self, table: LagTable) -> Assessment:
        """Fit the model to a table, and predict each row without that row."""
        model = self.fit_table(table)
        predictions = model.held_out(np.arange(len(table.times)))
        # Held-out predictions lean away from their own rows, so not even a slope is fitted to them.
        return Assessment(model, predictions, predictions, terms=table.past[:, :0])

    def _predict(self, table: LagTable) -> Floats:
        """`predict` holds out the training rows that it recognises. No score relies on that."""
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
        mix = np.random.default_rng(0).random(len(self.inputs))
        known, asked = (t.target + (t.past * mix).sum(axis=1) for t in (training, table))
        order = known.argsort()
        ascending = known[order]
        by_value = order[np.searchsorted((ascending[1:] + ascending[:-1]) / 2, asked)]
        by_time = np.searchsorted(training.times, table.times).clip(max=len(order) - 1)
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
