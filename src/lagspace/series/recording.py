"""A user's series, with its gaps, trials and drivers on one time line, and its lag table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagspace.runtime.arguments import MAX_POINTS
from lagspace.runtime.types import Floats, Integers, Lag, SeriesLike
from lagspace.series.calendar import places
from lagspace.series.lags import depth, reach
from lagspace.series.scale import deviation, require_variation
from lagspace.series.values import as_floats, fill_gaps, refuse_infinite


class LagTable(NamedTuple):
    """The values at some times, each beside its past."""

    rows: Integers
    target: Floats
    #: (row, lag)
    past: Floats
    #: For each lag, the standard deviation of the whole series or driver that it comes from.
    scales: Floats
    #: That of the series.
    scale: float
    #: Each row's time, for a Theiler window.
    clock: Floats

    def take(self, which: Integers) -> "LagTable":
        """Some of the rows."""
        kept = self.rows[which], self.target[which], self.past[which]
        return LagTable(*kept, self.scales, self.scale, self.clock[which])

    def columns(self, which: Sequence[int]) -> "LagTable":
        """Some of the lags, by position."""
        return self._replace(past=self.past[:, [*which]], scales=self.scales[[*which]])


@dataclass(frozen=True, eq=False)
class Recording:
    """Trials end to end with a NaN between them, and a NaN for each missing date."""

    values: Floats
    #: For each trial: where its samples are in `values`, and its pandas index if it had one.
    places: Sequence[Integers]
    indexes: Sequence[pd.Index | None]
    #: Whether the user gave a list of trials, and so expects lists back.
    listed: bool = False
    drivers: Mapping[str, Floats] = field(default_factory=dict)

    @cached_property
    def present(self) -> Floats:
        """The values without the gaps."""
        gaps = np.isnan(self.values)
        return self.values[~gaps] if np.count_nonzero(gaps) else self.values

    @property
    def unbroken(self) -> bool:
        """Whether there is one trial with no gap, for which most bookkeeping can be skipped."""
        return self.present is self.values

    @property
    def filled(self) -> Floats:
        """The values with zero in the gaps, as sorting needs."""
        return self.values if self.unbroken else fill_gaps(self.values)

    @cached_property
    def history(self) -> Integers:
        """For each time, how many samples before it run back without a gap."""
        times = np.arange(len(self.values))
        run_starts = np.maximum.accumulate(np.where(np.isnan(self.values), times + 1, 0))
        times[1:] -= run_starts[:-1]
        return times

    @cached_property
    def clock(self) -> Floats:
        """Time for a Theiler window, in which different trials are never near each other."""
        clock = np.arange(len(self.values), dtype=float)
        starts = [trial[0] for trial in self.places if len(trial)]
        return clock + 2.0 * MAX_POINTS * np.searchsorted(starts, clock, side="right")

    @cached_property
    def scale(self) -> float:
        """The standard deviation of the whole series."""
        return deviation(self.present)

    @cached_property
    def _driver_scales(self) -> dict[str, float]:
        return {name: deviation(v[~np.isnan(v)]) for name, v in self.drivers.items()}

    def rows(
        self, lags: Sequence[Lag], *needed: Floats, least: int = 2, theiler: int = 0
    ) -> Integers:
        """The times with a value, an unbroken past for `lags`, and no NaN in any of `needed`."""
        rows = self.predictable(lags)
        for values in needed if self.unbroken else (self.values, *needed):
            rows = rows[~np.isnan(values[rows])]
        if len(rows) < least or (theiler and self.clock[rows[-1]] - self.clock[rows[0]] <= theiler):
            length = reach(lags) + max(least, theiler + 2)
            window = f" and theiler={theiler}" if theiler else ""
            gappy = [
                name
                for name, values in self.drivers.items()
                if np.isnan(values[~np.isnan(self.values)]).any()
            ]
            blame = f" The driver {gappy[0]!r} has no value at some of x's times." if gappy else ""
            raise ValueError(
                f"x is too short: with lags up to {reach(lags)}{window}, this needs at least "
                f"{length} points without a gap, and {len(rows)} of its "
                f"{sum(map(len, self.places))} points give a usable row.{blame}"
            )
        return rows

    def predictable(self, lags: Sequence[Lag]) -> Integers:
        """The times with an unbroken past for `lags`, whether or not they have a value."""
        if self.unbroken:
            times = np.arange(reach(lags), len(self.values))
        else:
            times = np.flatnonzero(self.history >= reach(lags))
        for lag in lags:
            if isinstance(lag, tuple):
                times = times[~np.isnan(self.source(lag)[times - lag[1]])]
        return times

    def source(self, lag: Lag) -> Floats:
        """The series or driver that a lag refers to."""
        if not isinstance(lag, tuple):
            return self.values
        if lag[0] not in self.drivers:
            raise ValueError(f"There is no driver named {lag[0]!r}; pass it in exog.")
        return self.drivers[lag[0]]

    def past(self, lags: Sequence[Lag], rows: Integers, values: Floats | None = None) -> Floats:
        """The lags at `rows`, as (..., row, lag). `values`, (..., time), replace the series."""
        own = self.values if values is None else values
        if len(lags) * len(rows) > MAX_POINTS:
            raise ValueError(
                f"{len(lags):,} lags of {len(rows):,} rows is past the limit of {MAX_POINTS:,} "
                "values in a lag table; use fewer lags, or part of the series."
            )
        past = np.empty((*own.shape[:-1], len(lags), len(rows)))
        for k, lag in enumerate(lags):
            source = self.source(lag) if isinstance(lag, tuple) else own
            past[..., k, :] = at(source, rows, depth(lag))
        return past.swapaxes(-1, -2)

    def table(self, lags: Sequence[Lag], rows: Integers) -> LagTable:
        """The lag table at `rows`."""
        past = self.past(lags, rows)
        scales = [self._driver_scales[k[0]] if isinstance(k, tuple) else self.scale for k in lags]
        return LagTable(
            rows, self.values[rows], past, np.array(scales), self.scale, self.clock[rows]
        )

    def align(self, data: SeriesLike, name: str) -> Floats:
        """Values that accompany the series, on its time line. Pandas objects match by index."""
        parts = data if self.listed else [data]
        if self.listed and not (_is_trials(data) and len(data) == len(self.places)):
            raise ValueError(f"x has {len(self.places)} trials, so {name} must list as many.")
        arrays = [
            _matched(part, index, len(trial), name)
            for part, index, trial in zip(parts, self.indexes, self.places, strict=True)
        ]
        return _joined(arrays, self.places, name)

    def restore(self, values: Floats) -> Any:
        """Values on the time line, laid out as the user's series was."""
        trials = [values[trial] for trial in self.places]
        return trials if self.listed else trials[0]

    def spread(self, values: Floats, rows: Integers) -> Floats:
        """Values known at `rows`, on the whole time line with NaN elsewhere."""
        spread = np.full((len(self.values), *values.shape[1:]), np.nan)
        spread[rows] = values
        return spread


def at(values: Floats, rows: Integers, lag: int = 0) -> Floats:
    """values[..., rows - lag] for ascending rows, without a copy when they are consecutive."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return values[..., rows[0] - lag : rows[-1] + 1 - lag]
    return values.take(rows - lag, axis=-1)


def read(x: SeriesLike, exog: Any = None, *, name: str = "x", vary: bool = True) -> Recording:
    """Check a series and its drivers. Unless `vary` is false, a constant series is refused."""
    if isinstance(x, Recording):
        return x
    if _is_trials(x) or hasattr(x, "iloc"):
        recording = _on_one_time_line(x, name)
    else:
        values = _one_column(as_floats(x, name), name).copy()
        refuse_infinite(values, name)
        recording = Recording(values, [np.arange(len(values))], [None])
    if vary and len(recording.present) > 1:
        require_variation(recording.present, name)
    if exog is None:
        return recording
    drivers = {
        key: _one_column(recording.align(driver, f"exog {key!r}"), f"exog {key!r}")
        for key, driver in _named(exog, recording.listed).items()
    }
    return replace(recording, drivers=drivers)


def _on_one_time_line(x: SeriesLike, name: str) -> Recording:
    listed = _is_trials(x)
    trials = x if listed else [x]
    arrays = [_one_column(as_floats(trial, name), name) for trial in trials]
    if listed and max(map(len, arrays)) == 1:
        raise ValueError(f"{name} is a list of one-value trials; pass a flat list of numbers.")
    indexes = [trial.index if hasattr(trial, "iloc") else None for trial in trials]
    spots, start = [], 0
    for array, index in zip(arrays, indexes, strict=True):
        spots.append(start + places(index, len(array)))
        start = spots[-1][-1] + 2 if len(array) else start
    return Recording(_joined(arrays, spots, name), spots, indexes, listed)


def _is_trials(x: SeriesLike) -> bool:
    return isinstance(x, list | tuple) and len(x) > 0 and np.ndim(x[0]) > 0


def _one_column(values: Floats, name: str) -> Floats:
    if values.ndim == 0 or values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must be one series, but has shape {values.shape}. Choose one column, "
            "or pass a list of series for separate trials."
        )
    return values.reshape(len(values))


def _joined(arrays: Sequence[Floats], spots: Sequence[Integers], name: str) -> Floats:
    length = max((trial[-1] + 1 for trial in spots if len(trial)), default=0)
    joined = np.full((length, *arrays[0].shape[1:]), np.nan)
    for array, trial in zip(arrays, spots, strict=True):
        refuse_infinite(array, name)
        joined[trial if len(trial) < length else slice(None)] = array
    return joined


def _matched(data: SeriesLike, index: pd.Index | None, length: int, name: str) -> Floats:
    if index is not None and hasattr(data, "iloc") and not data.index.equals(index):
        if not (data.index.is_unique and index.is_unique):
            raise ValueError(f"{name} can't be matched to x by index, as labels repeat.")
        if not data.index.isin(index).any():
            raise ValueError(
                f"The indexes of {name} and x share no label. Give them the same index, or "
                "pass arrays to match them by position."
            )
        data = data.reindex(index)
    values = as_floats(data, name)
    if values.shape[:1] != (length,):
        raise ValueError(
            f"{name} has shape {values.shape}, but x has {length} values. Make it as long as x, "
            "with NaN where it has no value, or give both a pandas index."
        )
    return values


def _named(exog: Any, listed: bool) -> dict[str, SeriesLike]:
    """Drivers by name, from a mapping, a DataFrame, a Series or an array."""
    if exog is None:
        return {}
    if isinstance(exog, Mapping | pd.DataFrame):
        drivers = {str(key): driver for key, driver in exog.items()}
        if len(drivers) < len(exog.keys()):
            raise ValueError(f"Drivers need different names, but exog has {list(exog.keys())}.")
        return drivers
    if listed and _is_trials(exog):
        trials = [_named(trial, False) for trial in exog]
        return {key: [trial.get(key) for trial in trials] for key in trials[0]}
    if np.ndim(exog) == 2:
        return {f"exog{k}": driver for k, driver in enumerate(as_floats(exog, "exog").T, 1)}
    return {"exog" if getattr(exog, "name", None) is None else str(exog.name): exog}
