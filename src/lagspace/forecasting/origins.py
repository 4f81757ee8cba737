"""Forecast origins: what was known at each, and what came next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import SERIES, Lag
from lagspace.series.recording import Recording
from lagspace.series.splits import GOLDEN_RATIO, evenly

#: Validation starts from up to this many origins, and follows fewer of them to later steps:
#: ORIGIN_STEPS over the step, but at least the fewest.
MOST_ORIGINS, FEWEST_ORIGINS, ORIGIN_STEPS = 500, 40, 1500
#: A driver that is known over the whole horizon is known for this many steps.
ALWAYS = 2**31


@dataclass(frozen=True, eq=False)
class Origins:
    """Times from which to forecast, each that of the first value to come."""

    recording: Recording
    times: Integers
    #: For how many steps ahead each driver is known, if any.
    known: Mapping[str, int] = field(default_factory=dict)
    #: Whether they lie in the training data, so that their own stretch of it must go unused.
    held_out: bool = False

    def __len__(self) -> int:
        return len(self.times)

    def take(self, which: Integers | slice) -> "Origins":
        """Some of the origins."""
        return replace(self, times=self.times[which])

    def along(self, steps: Integers, channel: str = SERIES) -> Floats:
        """A channel at some steps from each origin, (origin, step); NaN outside its trial."""
        return self.recording.later(self.times[:, np.newaxis], steps, channel)

    def after(self, steps: int, channel: str = SERIES) -> Floats:
        """What came next, (origin, step)."""
        return self.along(np.arange(steps), channel)

    def before(self, depth: int, channel: str = SERIES) -> Floats:
        """The last values, oldest first. A straight line bridges each gap."""
        values, line = self.along(np.arange(-depth, 0), channel), self.recording.channel(channel)
        for k in np.flatnonzero(np.isnan(values).any(axis=1)):
            known = np.flatnonzero(~np.isnan(line[: self.times[k]]))
            wanted = np.arange(self.times[k] - depth, self.times[k])
            values[k] = np.interp(wanted, known, line[known]) if len(known) else 0
        return values

    @property
    def clock(self) -> Floats:
        """Each origin's time on the recording's clock."""
        return self.recording.clock[self.times]

    @property
    def depths(self) -> Integers:
        """How far each origin is into its trial."""
        starts = trial_edges(self.recording)
        return self.times - starts[starts.searchsorted(self.times, side="right") - 1]

    def followed(self, step: int) -> int:
        """How many of the origins, from the first, need a forecast of a step (from 0)."""
        wanted = max(ORIGIN_STEPS // band(step).stop, FEWEST_ORIGINS)
        return min(len(self), wanted) if self.held_out else len(self)


def validation_origins(
    recording: Recording, lags: Sequence[Lag], warm_up: int, known: Mapping[str, int]
) -> Origins:
    """Origins that have all of `lags`, in an order whose every beginning is evenly spread.

    Each is `warm_up` values into its trial, if that leaves a third of them.
    """
    times = recording.predictable([Lag(SERIES, 1), *lags])
    times = times[~np.isnan(Origins(recording, times).after(2)).all(axis=1)]
    depths = Origins(recording, times).depths
    times = times[depths >= min(warm_up, np.quantile(depths, 2 / 3))] if len(times) else times
    times = times[evenly(len(times), MOST_ORIGINS)]
    order = np.argsort(np.arange(len(times)) * GOLDEN_RATIO % 1)
    return Origins(recording, times[order], known, held_out=True)


def trial_edges(recording: Recording) -> Integers:
    """The times at which trials start, and the end. A long pause starts a new one."""
    return np.flatnonzero(np.diff(recording.clock, prepend=-np.inf, append=np.inf) > 1)


def band(step: int) -> range:
    """The steps (from 0) that share weights with this one: 0, 1, 2, 3, 4-5, 6-7, 8-11, ..."""
    width = 1 << max(step.bit_length() - 2, 0)
    return range(step - step % width, step - step % width + width)


def bands(horizon: int) -> list[range]:
    """The bands that a horizon needs. They are the same whatever the horizon."""
    return list(dict.fromkeys(map(band, range(horizon))))


def rms(errors: Floats) -> Floats:
    """The root mean square over the origins that have an error, along the second-last axis."""
    known = ~np.isnan(errors)
    with np.errstate(invalid="ignore"):
        root: Floats = np.sqrt((np.where(known, errors, 0) ** 2).sum(axis=-2) / known.sum(axis=-2))
    return root
