"""The null hypotheses of `significance`: how a replicate is made, and how it is predicted."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lagspace.bootstrap import surrogates
from lagspace.models import least_squares
from lagspace.models.model import Model
from lagspace.models.polynomial import Polynomial
from lagspace.runtime.types import Floats, Integers
from lagspace.series.recording import Recording, at

#: Nulls that keep the model's predictions and replace its residuals.
OF_RESIDUALS = {"fixed": surrogates.shuffled, "wild": surrogates.flipped}
#: Nulls that replace the series itself.
OF_SERIES = {
    "shuffle": surrogates.shuffled,
    "phase": surrogates.phase_randomized,
    "iaaft": surrogates.iaaft,
}
HYPOTHESES = {
    "recursive": "the model, driven by its own residuals in random order",
    "fixed": "the model's predictions plus its residuals in random order",
    "wild": "the model's predictions plus its residuals with random signs",
    "shuffle": "independent values",
    "phase": "linearly filtered Gaussian noise",
    "iaaft": "linearly filtered Gaussian noise, seen through a monotone function",
}

#: A replicate has diverged once it strays this many times the data's range from the data.
DIVERGED_RANGES = 100
DIVERGING = (
    "Most replicates diverge when the model is fed its own output. Use null='fixed', which "
    "keeps the observed lags and can't diverge."
)


class Replicates(NamedTuple):
    #: (batch, time), with NaN at the gaps.
    x: Floats
    fitted: Floats
    #: Where lags of x are read, if not from x itself.
    past: Floats | None = None
    #: How many diverged and were drawn again.
    redrawn: int = 0


@dataclass(frozen=True, eq=False)
class Null:
    """A null hypothesis about a recording, and a fitted model of it."""

    kind: str
    recording: Recording
    model: Model | None
    refitted: bool
    #: The times that have a prediction, and those predictions.
    rows: Integers
    predictions: Floats

    def draw(self, generator: np.random.Generator, size: int) -> Replicates:
        """A batch of replicates, with the model's predictions of each."""
        if self.kind in OF_RESIDUALS:
            targets = self.predictions + OF_RESIDUALS[self.kind](self._residuals, generator, size)
            fitted = (targets @ self._basis) @ self._basis.T if self.refitted else self.predictions
            x = np.tile(self.recording.values, (size, 1))
            x[:, self.rows] = targets
            return Replicates(x, self._on_time_line(fitted), self.recording.values)
        if self.kind in OF_SERIES:
            x, redrawn = self._surrogates(generator, size), 0
        else:
            x, redrawn = self._recursive(generator, size)
        return Replicates(x, self._on_time_line(self._predict(x)), redrawn=redrawn)

    @cached_property
    def _residuals(self) -> Floats:
        return self.recording.values[self.rows] - self.predictions

    @cached_property
    def _basis(self) -> Floats:
        assert isinstance(self.model, Polynomial)
        past = self.recording.past(self.model.lags, self.rows)
        return least_squares.basis(self.model.design(past))

    def _recursive(self, generator: np.random.Generator, size: int) -> tuple[Floats, int]:
        """Manuca & Savit's equation 11."""
        assert self.model is not None
        observed = self.recording.values[self.rows]
        margin = DIVERGED_RANGES * np.ptp(observed)
        low, high = observed.min() - margin, observed.max() + margin
        kept, wanted, redrawn = [], size, 0
        while wanted:
            if redrawn > 30 + 4 * size:
                raise ValueError(DIVERGING)
            shocks = surrogates.shuffled(self._residuals, generator, wanted)
            x = self.model.simulate(self.recording, self.rows, shocks)
            path = at(x, self.rows)
            bounded = (path.min(axis=1) > low) & (path.max(axis=1) < high)
            wanted -= int(bounded.sum())
            redrawn += wanted
            if not redrawn:
                return x, 0
            kept.append(x[bounded])
        return np.concatenate(kept), redrawn

    def _surrogates(self, generator: np.random.Generator, size: int) -> Floats:
        values = self.recording.values
        x = np.tile(values, (size, 1))
        present = np.flatnonzero(~np.isnan(values))
        # A spectrum belongs to an unbroken stretch; a shuffle may cross the gaps.
        breaks = np.flatnonzero((np.diff(present) > 1) & (self.kind != "shuffle")) + 1
        for stretch in np.split(present, breaks):
            x[:, stretch] = OF_SERIES[self.kind](values[stretch], generator, size)
        return x

    def _predict(self, x: Floats) -> Floats:
        if self.model is None:
            return self.predictions
        past = self.recording.past(self.model.lags, self.rows, x)
        if self.refitted and isinstance(self.model, Polynomial):
            return least_squares.fit_each(self.model.design(past), at(x, self.rows))
        return self.model.evaluate(past.reshape(-1, past.shape[-1])).reshape(len(x), -1)

    def _on_time_line(self, fitted: Floats) -> Floats:
        spread = np.full((*fitted.shape[:-1], len(self.recording.values)), np.nan)
        spread[..., self.rows] = fitted
        return spread
