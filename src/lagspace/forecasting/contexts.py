"""Forecast origins: what came before each, and what came next.

A context is the values up to an origin, latest first, so column k is lag k + 1.
"""

from typing import NamedTuple, Protocol

import numpy as np

from lagspace.runtime.types import Floats, Integers
from lagspace.series.recording import Recording

#: The values behind the estimate of how hard the series has lately been to forecast.
RECENT = 40


class Outlook(NamedTuple):
    """Forecasts from some origins."""

    #: (origin, horizon)
    mean: Floats
    #: What may happen is mean + scale * offsets, with offsets (origin or 1, horizon, draw).
    scale: Floats
    offsets: Floats
    #: For each origin, how many steps found no near neighbour and took the nearest points.
    empty: Integers
    #: The least value possible.
    floor: float = -np.inf

    def paths(self, origin: int) -> Floats:
        """One origin's equally likely values, (horizon, draw)."""
        offsets = self.offsets[origin % len(self.offsets)]
        paths: Floats = (self.mean[origin] + self.scale[origin] * offsets.T).T.clip(min=self.floor)
        return paths

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """The central interval's ends, each (origin, horizon)."""
        low, high = central(self.offsets, level)
        ends = [(self.mean + self.scale * end).clip(min=self.floor) for end in (low, high)]
        return ends[0], ends[1]


class Engine(Protocol):
    """A fitted way of forecasting."""

    #: How many of a context's values must be known.
    window: int
    #: How each horizon is forecast, in words.
    recipes: list[str]

    def forecast(self, contexts: Floats, generator: np.random.Generator) -> Outlook: ...


def central(draws: Floats, level: float) -> Floats:
    """The ends of the interval that holds one more draw with this chance."""
    return np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1, method="weibull")


def contexts_at(recording: Recording, times: Integers, window: int) -> Floats:
    """The `window` values before each row, and RECENT more that may be NaN."""
    return _along(recording, times, -1 - np.arange(window + RECENT))


def futures_at(recording: Recording, times: Integers, horizon: int) -> Floats:
    """The value at each row and those after it, (row, horizon); NaN past the trial's end."""
    return _along(recording, times, np.arange(horizon))


def _along(recording: Recording, times: Integers, steps: Integers) -> Floats:
    reached = (times[:, np.newaxis] + steps).clip(0, len(recording.values) - 1)
    same_trial = recording.clock[reached] - recording.clock[times, np.newaxis] == steps
    return np.where(same_trial, recording.values[reached], np.nan)


def advanced(contexts: Floats, values: Floats) -> Floats:
    """The contexts one step later."""
    return np.column_stack([values, contexts[:, :-1]])


def rms(errors: Floats) -> Floats:
    """The root mean square over the origins that have an error, along the second-last axis."""
    known = ~np.isnan(errors)
    with np.errstate(invalid="ignore"):
        root: Floats = np.sqrt((np.where(known, errors, 0) ** 2).sum(axis=-2) / known.sum(axis=-2))
    return root
