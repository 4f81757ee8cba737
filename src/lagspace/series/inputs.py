"""Whatever a user calls a series, its trials and its drivers, as one recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagspace.runtime.types import Floats, Integers, SeriesLike
from lagspace.series.calendar import time_line
from lagspace.series.grid import DRIFT
from lagspace.series.labels import as_times
from lagspace.series.lags import SERIES
from lagspace.series.recording import Recording
from lagspace.series.scale import require_variation
from lagspace.series.values import as_floats, refuse_infinite


def as_recording(
    x: SeriesLike, exog: Any = None, *, name: str = "x", vary: bool = True
) -> Recording:
    """Check a series and its drivers. Unless `vary` is false, a constant series is refused."""
    if isinstance(x, Recording):
        return x
    x = _labelled(x)
    if hasattr(x, "iloc") and x.index.nlevels > 1:
        recording = _unstacked(x, name)
    elif _is_trials(x) or hasattr(x, "iloc"):
        recording = _on_one_time_line(x, name)
    else:
        values = _one_column(as_floats(x, name), name).copy()
        refuse_infinite(values, name)
        recording = Recording({SERIES: values}, [np.arange(len(values))], [None])
    if vary and len(recording.present) > 1:
        require_variation(recording.present, name)
    if exog is None:
        return recording
    drivers = named_drivers(exog, recording.listed).items()
    return recording.including(
        {key: channel(each, recording, f"exog {key!r}") for key, each in drivers}
    )


def align(data: SeriesLike, recording: Recording, name: str) -> Floats:
    """Values that accompany a series, on its time line. Pandas objects match by index."""
    if (stacked := recording.stacked) is not None:
        values = _matched(data, stacked.index, len(stacked), name)
        places = stacked.to_numpy(np.intp)
        return _joined([values[places.argsort()]], [np.sort(places)], name)
    parts, spots = data if recording.listed else [data], recording.places
    if recording.listed and not (_is_trials(data) and len(data) == len(spots)):
        raise ValueError(f"x has {len(spots)} trials, so {name} must list as many.")
    arrays = [
        _matched(part, index, len(trial), name)
        for part, index, trial in zip(parts, recording.indexes, spots, strict=True)
    ]
    return _joined(arrays, spots, name)


def channel(data: SeriesLike, recording: Recording, name: str) -> Floats:
    """As `align`, for what must be one series."""
    return _one_column(align(data, recording, name), name)


def _on_one_time_line(x: SeriesLike, name: str) -> Recording:
    listed = _is_trials(x)
    trials = [*map(_labelled, x)] if listed else [x]
    arrays = [_one_column(as_floats(trial, name), name) for trial in trials]
    if listed and max(map(len, arrays)) == 1:
        raise ValueError(f"{name} is a list of one-value trials; pass a flat list of numbers.")
    indexes = [trial.index if hasattr(trial, "iloc") else None for trial in trials]
    spots, breaks, start = [], [], 0
    for array, index in zip(arrays, indexes, strict=True):
        places, pauses = time_line(index, len(array))
        spots.append(start + places)
        breaks += (start + pauses).tolist()
        start = spots[-1][-1] + 2 if len(array) else start
    return Recording({SERIES: _joined(arrays, spots, name)}, spots, indexes, listed, breaks)


def _labelled(data: Any) -> Any:
    """An xarray object as a pandas one, and labels that spell dates as dates."""
    if hasattr(data, "to_pandas") and getattr(data, "indexes", None) and len(data.dims) <= 2:
        data = data.to_pandas()
    if hasattr(data, "iloc") and (index := as_times(data.index)) is not data.index:
        return data.set_axis(index)
    return data


def _unstacked(x: Any, name: str) -> Recording:
    """The trials under a MultiIndex, whose time is its last level of dates, or else its last."""
    levels = [as_times(level).dtype for level in x.index.levels]
    dated = [k for k, kind in enumerate(levels) if kind.kind in "mM" or kind.name[:6] == "period"]
    others = [k for k in range(len(levels)) if k != (dated or [len(levels) - 1])[-1]]
    by = [x.index.codes[k] for k in others]
    found: Any = pd.Series(0, range(len(x))).groupby(by).indices
    groups = sorted(found.values(), key=lambda group: group[0])
    timed = x.droplevel(others)
    if len(groups) in (0, len(x)):  # no trial has two samples, so the labels are only names
        groups, timed = [np.arange(len(x))], x.reset_index(drop=True)
    recording = _on_one_time_line([timed.iloc[group] for group in groups], name)
    places = np.concatenate(recording.places)[np.concatenate(groups).argsort()]
    return replace(recording, listed=False, stacked=pd.Series(places, x.index))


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
    data = _labelled(data)
    if index is not None and hasattr(data, "iloc") and not data.index.equals(index):
        if not (data.index.is_unique and index.is_unique):
            raise ValueError(f"{name} can't be matched to x by index, as labels repeat.")
        nearest = _allowing_jitter(data.index, index)
        if (data.index.get_indexer(index, **nearest) < 0).all():
            raise ValueError(
                f"The indexes of {name} and x share no label. Give them the same index, or "
                "pass arrays to match them by position."
            )
        data = data.reindex(index, **nearest)
    values = as_floats(data, name)
    if values.shape[:1] != (length,):
        raise ValueError(
            f"{name} has shape {values.shape}, but x has {length} values. Make it as long as x, "
            "with NaN where it has no value, or give both a pandas index."
        )
    return values


def _allowing_jitter(*indexes: Any) -> dict[str, Any]:
    """Two clocks, or two sums of floats, tell the same time if within a fraction of a step."""
    kinds = {(index.dtype.kind, getattr(index, "tz", None) is None) for index in indexes}
    rising = all(len(index) > 2 and index.is_monotonic_increasing for index in indexes)
    if not rising or len(kinds) > 1 or kinds.pop()[0] not in "mMf":
        return {}
    step: Any = min(pd.Series(index).diff().median() for index in indexes)
    if isinstance(step, pd.Timedelta):  # a month's last day is not the next one's first
        step = min(step, pd.Timedelta(1, "D"))
    return {"method": "nearest", "tolerance": 2 * DRIFT * step}


def named_drivers(exog: Any, listed: bool) -> dict[str, SeriesLike]:
    """Drivers by name, from a mapping, a DataFrame, a Series or an array."""
    if hasattr(exog, "get_columns"):  # polars
        exog = {column.name: column for column in exog.get_columns()}
    elif not isinstance(exog, Mapping):
        exog = _labelled(exog)
    if isinstance(exog, Mapping | pd.DataFrame):
        drivers = {str(key): driver for key, driver in exog.items()}
        if len(drivers) < len(exog.keys()):
            raise ValueError(f"Drivers need different names, but exog has {list(exog.keys())}.")
        return drivers
    if listed and _is_trials(exog):
        trials = [named_drivers(trial, False) for trial in exog]
        return {key: [trial.get(key) for trial in trials] for key in trials[0]}
    if np.ndim(exog) == 2:
        return {f"exog{k}": driver for k, driver in enumerate(as_floats(exog, "exog").T, 1)}
    return {"exog" if getattr(exog, "name", None) in (None, "") else str(exog.name): exog}
