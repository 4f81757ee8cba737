"""Named channels on one time line, and their lag table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagspace.runtime.arguments import MAX_POINTS
from lagspace.runtime.types import Booleans, Floats, Integers
from lagspace.series.lags import SERIES, Lag, reach
from lagspace.series.scale import deviation
from lagspace.series.splits import evenly
from lagspace.series.values import fill_gaps

#: To hold so many events, a sample may have up to this many times the rows that were asked for.
EVENTS, MOST_GROWTH = 100, 8


class LagTable(NamedTuple):
    """The series at some times, each value beside its past."""

    lags: tuple[Lag, ...]
    times: Integers
    target: Floats
    #: (row, lag)
    past: Floats
    #: For each lag, the standard deviation of its whole channel.
    scales: Floats
    #: That of the series.
    scale: float
    #: Each row's time, for a Theiler window.
    clock: Floats
    #: The whole channels that the rows were read from.
    channels: Mapping[str, Floats]

    def take(self, which: Integers) -> "LagTable":
        """Some of the rows."""
        kept = self.times[which], self.target[which], self.past[which]
        return LagTable(self.lags, *kept, self.scales, self.scale, self.clock[which], self.channels)

    def columns(self, which: Sequence[int]) -> "LagTable":
        """Some of the lags, by position."""
        lags = tuple(self.lags[k] for k in which)
        return self._replace(lags=lags, past=self.past[:, [*which]], scales=self.scales[[*which]])


@dataclass(frozen=True, eq=False)
class Recording:
    """Trials end to end with a NaN between them, and a NaN for each missing sample."""

    #: The series, under SERIES; then its drivers, and whatever else runs beside it.
    channels: Mapping[str, Floats]
    #: For each trial: where its samples are on the time line, and its pandas index if it had one.
    places: Sequence[Integers]
    indexes: Sequence[pd.Index | None]
    #: Whether the user gave a list of trials, and so expects lists back.
    listed: bool = False
    #: The times, besides each trial's first, that no lag reaches back from.
    breaks: Sequence[int] = ()
    #: If one Series held all the trials: the place of each of its samples, under its own index.
    stacked: "pd.Series[int] | None" = None

    @property
    def values(self) -> Floats:
        """The series."""
        return self.channels[SERIES]

    @property
    def drivers(self) -> dict[str, Floats]:
        """The channels that the user named."""
        return {name: values for name, values in self.channels.items() if Lag(name, 0).is_driver}

    def channel(self, name: str) -> Floats:
        """The values of one channel."""
        if name not in self.channels:
            raise ValueError(f"There is no driver named {name!r}; pass it in exog.")
        return self.channels[name]

    def including(self, channels: Mapping[str, Floats]) -> "Recording":
        """The recording with some channels added or replaced."""
        return replace(self, channels={**self.channels, **channels})

    def without(self, times: Integers) -> "Recording":
        """The recording with gaps in the series at some times."""
        values = self.values.copy()
        values[times] = np.nan
        return self.including({SERIES: values})

    def before(self, time: int) -> "Recording":
        """All that was known before a time."""
        places = [trial[trial < time] for trial in self.places if len(trial) and trial[0] < time]
        channels = {name: values[:time] for name, values in self.channels.items()}
        begun = (pair for pair in zip(self.places, self.indexes, strict=True) if len(pair[0]))
        indexes = [
            None if index is None else index[: len(kept)]
            for kept, (_, index) in zip(places, begun, strict=False)
        ]
        return Recording(channels, places, indexes, breaks=self.breaks)

    @cached_property
    def present(self) -> Floats:
        """The series without its gaps."""
        gaps = np.isnan(self.values)
        return self.values[~gaps] if np.count_nonzero(gaps) else self.values

    @property
    def unbroken(self) -> bool:
        """Whether there is one trial with no gap or break, so that bookkeeping can be skipped."""
        return self.present is self.values and len(self.places) < 2 and not len(self.breaks)

    @property
    def filled(self) -> Floats:
        """The series with zero in the gaps, as sorting needs."""
        return self.values if self.unbroken else fill_gaps(self.values)

    @cached_property
    def clock(self) -> Floats:
        """Time that leaps at each trial and break, so that no lag or Theiler window crosses."""
        clock = np.arange(len(self.values), dtype=float)
        starts = sorted([*(trial[0] for trial in self.places if len(trial)), *self.breaks])
        return clock + 2.0 * MAX_POINTS * np.searchsorted(starts, clock, side="right")

    @cached_property
    def trials(self) -> Integers:
        """For each time, the position of its trial in the list."""
        labels = np.zeros(len(self.values), np.intp)
        for k, trial in enumerate(self.places):
            labels[trial] = k
        return np.maximum.accumulate(labels)

    @cached_property
    def elapsed(self) -> Integers:
        """For each time, the steps since its trial began."""
        return np.arange(len(self.values)) - self.trials.searchsorted(self.trials)

    @cached_property
    def scale(self) -> float:
        """The standard deviation of the whole series."""
        return deviation(self.present)

    def affordable(self, delay: int = 1, share: float = 0.5) -> int:
        """The most consecutive lags of every channel that `share` of the times have behind them."""
        known = ~np.isnan(sum(self.channels.values()))
        joined = np.zeros(-(-len(known) // delay) * delay, bool)
        joined[delay : len(known)] = known[:-delay] & self._within_trial(delay)
        totals = joined.reshape(-1, delay).cumsum(axis=0)
        runs = totals - np.maximum.accumulate(totals * ~joined.reshape(-1, delay))
        runs = np.sort(runs.ravel()[: len(known)][known])
        return int(runs[-math.ceil(share * len(runs))]) if len(runs) else 0

    def times(self, lags: Sequence[Lag], least: int = 2, theiler: int = 0) -> Integers:
        """The times at which the series and all of `lags` are known."""
        times = self.predictable([Lag(SERIES, 0), *lags])
        if len(times) < least or (theiler and np.ptp(self.clock[times[[0, -1]]]) <= theiler):
            for name in {lag.channel for lag in lags} & {*self.drivers}:
                if np.isnan(self.channel(name)).all():
                    raise ValueError(f"The driver {name!r} has no value at any of x's times.")
            # A model's start-up, or a late driver, costs rows as a lag does.
            starts = [np.isnan(np.append(self.channel(k), 0)).argmin() + steps for k, steps in lags]
            length = max(starts, default=0) + max(least, theiler + 2)
            window = f" and theiler={theiler}" if theiler else ""
            gappy = [
                name
                for name, values in self.drivers.items()
                if np.isnan(values[~np.isnan(self.values)]).any()
            ]
            blame = f" The driver {gappy[0]!r} has no value at some of x's times." if gappy else ""
            raise ValueError(
                f"x is too short: with lags up to {reach(lags)}{window}, this needs at least "
                f"{length} points without a gap, and {len(times)} of its "
                f"{sum(map(len, self.places))} points give a usable row.{blame}"
            )
        return times

    def predictable(self, lags: Sequence[Lag]) -> Integers:
        """The times at which all of `lags` are known, whether or not the series is."""
        first, length = reach(lags), len(self.values)
        doubtful = {lag.channel for lag in lags} - {SERIES if self.unbroken else None}
        known = {name: ~np.isnan(self.channel(name)) for name in doubtful}
        if (self.unbroken and not known) or first >= length:
            return np.arange(first, length)
        usable = self._within_trial(first)
        for name, steps in lags:
            if name in known:
                usable &= known[name][first - steps : length - steps]
        return np.flatnonzero(usable) + first

    def past(self, lags: Sequence[Lag], times: Integers, values: Floats | None = None) -> Floats:
        """The lags at `times`, as (..., row, lag). `values`, (..., time), replace the series."""
        own = self.values if values is None else values
        if len(lags) * len(times) > MAX_POINTS:
            raise ValueError(
                f"{len(lags):,} lags of {len(times):,} rows is past the limit of {MAX_POINTS:,} "
                "values in a lag table; use fewer lags, or part of the series."
            )
        past = np.empty((*own.shape[:-1], len(lags), len(times)))
        for k, (name, steps) in enumerate(lags):
            past[..., k, :] = at(own if name == SERIES else self.channel(name), times, steps)
        return past.swapaxes(-1, -2)

    def later(self, times: Integers, steps: int | Integers, channel: str = SERIES) -> Floats:
        """A channel so many steps after some times, or before; NaN outside their trials."""
        then = (times + steps).clip(0, len(self.values) - 1)
        within = self.clock[then] - self.clock[times] == steps
        return np.where(within, self.channel(channel)[then], np.nan)

    def thinned(self, times: Integers, most: int | None) -> Integers:
        """The positions of `most` evenly spread times; or of more, if events are rare.

        An event is a value other than its channel's median. All that a sparse channel has to tell
        is in its events, so the sample grows until it should hold enough.
        """
        if most is None or len(times) <= most:
            return np.arange(len(times))
        rows, fewest = evenly(len(times), most), len(times)
        for channel in self.channels.values():
            values = channel[times]
            usual = np.sort(values[rows])[np.count_nonzero(~np.isnan(values[rows])) // 2]
            fewest = min(fewest, int(np.count_nonzero(np.abs(values - usual) > 0)) or fewest)
        enough = min(EVENTS * len(times) // fewest, MOST_GROWTH * most)
        return evenly(len(times), enough) if enough > most else rows

    def table(self, lags: Sequence[Lag], times: Integers) -> LagTable:
        """The lag table at `times`."""
        past, target = self.past(lags, times), self.values[times]
        scales = np.array([self._scales[lag.channel] for lag in lags])
        return LagTable(
            tuple(lags), times, target, past, scales, self.scale, self.clock[times], self.channels
        )

    def label(self, time: int) -> Any:
        """A time as the user knows it: by its label, or else by its position in its trial."""
        trial = self.trials[time]
        position, index = int(self.places[trial].searchsorted(time)), self.indexes[trial]
        return position if index is None else index[position : position + 1].tolist()[0]

    def restore(self, values: Floats) -> Any:
        """Values on the time line, laid out as the user's series was."""
        if self.stacked is not None:
            return values[self.stacked.to_numpy()]
        trials = [values[trial] for trial in self.places]
        return trials if self.listed else trials[0]

    def spread(self, values: Floats, times: Integers) -> Floats:
        """Values known at `times`, (..., row), on the whole time line with NaN elsewhere."""
        spread = np.full((*values.shape[:-1], len(self.values)), np.nan)
        spread[..., times] = values
        return spread

    @cached_property
    def _scales(self) -> dict[str, float]:
        others = {k: deviation(v[~np.isnan(v)]) for k, v in self.channels.items() if k != SERIES}
        return {SERIES: self.scale, **others}

    def _within_trial(self, steps: int) -> Booleans:
        """For each time from `steps` on, whether its trial goes back that far."""
        within: Booleans = self.clock[steps:] - self.clock[: -steps or None] == steps
        return within


def at(values: Floats, times: Integers, steps: int = 0) -> Floats:
    """values[..., times - steps] for ascending times, without a copy when they are consecutive."""
    if len(times) and times[-1] - times[0] == len(times) - 1:
        return values[..., times[0] - steps : times[-1] + 1 - steps]
    return values.take(times - steps, axis=-1)
