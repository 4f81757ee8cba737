"""The null hypotheses of `significance`: how a replicate is made, and how it is predicted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from lagspace.bootstrap import surrogates
from lagspace.bootstrap.loops import Loop, Loops
from lagspace.models import least_squares
from lagspace.models.model import Assessment
from lagspace.runtime.types import Floats, Integers
from lagspace.series.recording import Recording, at
from lagspace.series.values import interpolated

#: A replicate has diverged once it strays this many times the data's range from the data.
DIVERGED_RANGES = 100
DIVERGING = (
    "Most replicates diverge when the model is fed its own output. Use null='fixed', which "
    "keeps the observed lags and can't diverge."
)


class Replicates(NamedTuple):
    #: (batch, time), with NaN at the gaps.
    x: Floats
    #: (batch, row), or (row,) if they are the same for all.
    predictions: Floats
    #: Where lags of x are read, if not from x itself.
    held: Floats | None = None
    #: How many diverged and were drawn again.
    redrawn: int = 0


@dataclass(frozen=True, eq=False)
class Null(ABC):
    """A null hypothesis about a recording, and a model's predictions at some of its times."""

    recording: Recording
    times: Integers
    fit: Assessment

    hypothesis: ClassVar[str]
    #: Whether replicates are made of residuals, and whether they are new series to predict.
    needs_residuals: ClassVar[bool] = True
    changes_lags: ClassVar[bool] = True
    #: Whether replicates hold the observed values, and so are rounded as those are.
    keeps_values: ClassVar[bool] = False

    @abstractmethod
    def draw(self, generator: np.random.Generator, size: int) -> Replicates:
        """A batch of replicates, with the model's predictions of each."""

    @cached_property
    def residuals(self) -> Floats:
        """The observed values less their predictions."""
        return self.recording.values[self.times] - self.fit.predictions

    def _predicted(self, x: Floats, redrawn: int = 0) -> Replicates:
        if (model := self.fit.model) is None:
            return Replicates(x, self.fit.predictions)
        past = self.recording.past(model.inputs, self.times, x)
        return Replicates(x, model.predict_each(past, at(x, self.times)), redrawn=redrawn)


class Recursive(Null):
    """Manuca & Savit's equation 11. A replicate runs on through the gaps, which then hide it."""

    hypothesis = "the model, driven by its own residuals in random order"

    def draw(self, generator: np.random.Generator, size: int) -> Replicates:
        assert self.fit.model is not None
        observed = self.recording.values[self.times]
        margin = DIVERGED_RANGES * np.ptp(observed)
        low, high = observed.min() - margin, observed.max() + margin
        (start, steps), kept, wanted, redrawn = self._bridged, [], size, 0
        while wanted:
            if redrawn > 30 + 4 * size:
                raise ValueError(DIVERGING)
            shocks = surrogates.shuffled(np.resize(self.residuals, len(steps)), generator, wanted)
            x = self.fit.model.iterate(start, steps, shocks)
            x[:, np.isnan(self.recording.values)] = np.nan
            path = at(x, self.times)
            bounded = (path.min(axis=1) > low) & (path.max(axis=1) < high)
            wanted -= int(bounded.sum())
            redrawn += wanted
            if not redrawn:
                return self._predicted(x)
            kept.append(x[bounded])
        return self._predicted(np.concatenate(kept), redrawn)

    @cached_property
    def _bridged(self) -> tuple[Recording, Integers]:
        """The channels with their gaps interpolated, and each trial's times, first row to last."""
        recording, times = self.recording, self.times
        trials = _by_trial(recording, times)
        filled = {name: interpolated(values) for name, values in recording.channels.items()}
        steps = np.concatenate([np.arange(trial[0], trial[-1] + 1) for trial in trials])
        return recording.including(filled), steps


class Fixed(Null):
    hypothesis = "the model's predictions plus its residuals in random order"
    changes_lags = False
    resampled = staticmethod(surrogates.shuffled)

    def draw(self, generator: np.random.Generator, size: int) -> Replicates:
        predictions = self.fit.predictions
        targets = predictions + self.resampled(self.residuals, generator, size)
        if self.fit.model and self.fit.model.refitted:
            predictions = (targets @ self._basis) @ self._basis.T
        x = np.tile(self.recording.values, (size, 1))
        x[:, self.times] = targets
        return Replicates(x, predictions, self.recording.values)

    @cached_property
    def _basis(self) -> Floats:
        assert self.fit.terms is not None
        return least_squares.basis(self.fit.terms)


class Wild(Fixed):
    hypothesis = "the model's predictions plus its residuals with random signs"
    resampled = staticmethod(surrogates.flipped)


class Shuffle(Null):
    hypothesis = "independent values"
    needs_residuals, keeps_values = False, True

    def draw(self, generator: np.random.Generator, size: int) -> Replicates:
        recording = self.recording
        x = np.tile(recording.values, (size, 1))
        x[:, ~np.isnan(recording.values)] = surrogates.shuffled(recording.present, generator, size)
        return self._predicted(x)


class Phase(Null):
    hypothesis = "linearly filtered Gaussian noise"
    needs_residuals = False

    def draw(self, generator: np.random.Generator, size: int) -> Replicates:
        x = np.tile(self.recording.values, (size, 1))
        for times, loops in self._trials:
            x[:, times] = self._surrogates(loops, generator, size)
        return self._predicted(x)

    def _surrogates(self, loops: Loops, generator: np.random.Generator, size: int) -> Floats:
        whole = loops.draw(generator, size)
        return loops.known_part(surrogates.phase_randomized(whole, generator, len(whole)))

    @cached_property
    def _trials(self) -> list[tuple[Integers, Loops]]:
        """A spectrum belongs to one trial. Trials of one shape are stacked."""
        values = self.recording.values
        alike: dict[tuple[int, int], list[tuple[Integers, Loop]]] = {}
        for times in _by_trial(self.recording, np.flatnonzero(~np.isnan(values))):
            loop = Loop.of(values[times], times)
            alike.setdefault((loop.length, len(times)), []).append((times, loop))
        return [
            (np.array([times for times, _ in group]), Loops([loop for _, loop in group]))
            for group in alike.values()
        ]


class Iaaft(Phase):
    hypothesis = "linearly filtered Gaussian noise, seen through a monotone function"
    keeps_values = True

    def _surrogates(self, loops: Loops, generator: np.random.Generator, size: int) -> Floats:
        whole = loops.draw(generator, size)
        batch = loops.known_part(surrogates.iaaft(whole, generator, len(whole)))
        return surrogates.in_order_of(batch, np.sort(loops.values))


def _by_trial(recording: Recording, times: Integers) -> list[Integers]:
    return np.split(times, np.flatnonzero(np.diff(recording.clock[times] - times)) + 1)


NULLS: dict[str, type[Null]] = {
    null.__name__.lower(): null for null in (Recursive, Fixed, Wild, Shuffle, Phase, Iaaft)
}
