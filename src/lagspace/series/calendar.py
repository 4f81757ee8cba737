"""The regular grid behind a pandas index: which dates are missing, and which come next."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagspace.runtime.types import Floats, Integers


class Grid(NamedTuple):
    #: Steps from each stamp to the next: 1, or more across missing dates.
    steps: Integers
    #: What pandas adds to a stamp to get the next.
    offset: Any


def places(index: pd.Index | None, length: int, *, shorten: bool = True) -> Integers:
    """Where each sample falls once missing dates are given their places."""
    if index is not None and index.inferred_type in ("date", "datetime"):
        index = pd.DatetimeIndex(index)
    if isinstance(index, pd.TimedeltaIndex):
        index = pd.DatetimeIndex(index + pd.Timestamp(0))
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or length < 3:
        return np.arange(length)
    if not (index.is_monotonic_increasing and index.is_unique):
        raise ValueError(
            "The dates must increase, with none repeated or blank. Use x.sort_index(), pass "
            "separate trials as a list, or pass x.to_numpy() to ignore the dates."
        )
    # A long pause breaks the lags just as well when it is shortened, and memory stays linear.
    return places_on(_grid(index), length, 10 * length if shorten else 2**62)


def places_on(grid: Grid | None, length: int, room: int) -> Integers:
    """Where each sample falls on a grid. Pauses are shortened if they would pass `room` in all."""
    if grid is None:
        return np.arange(length)
    steps = grid.steps
    if steps.sum() > length + room:
        steps = steps.clip(max=max(2, room // int(np.count_nonzero(steps > 1))))
    return np.concatenate([[0], steps.cumsum()])


def following(index: pd.Index | None, count: int) -> pd.Index | None:
    """The `count` labels after `index`, or None if it has no regular step."""
    if index is None or len(index) < 2:
        return None
    ahead = np.arange(1, count + 1)
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        grid = _grid(index)
        offset = index.freq or (grid.offset if grid else None)
        if offset is None:
            return None
        return pd.Index([index[-1] + offset * k for k in ahead.tolist()], name=index.name)
    if index.dtype.kind not in "iufm":
        return None
    steps = np.diff(index.to_numpy())
    step = steps.mean() if index.dtype.kind == "f" else steps[0]
    if not step or not np.allclose(steps / step, 1, atol=0.05):
        return None
    labels: pd.Index = pd.Index(index[-1] + step * ahead, name=index.name)
    return labels


def _grid(index: pd.DatetimeIndex | pd.PeriodIndex) -> Grid | None:
    stamps = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    wall = stamps.tz_localize(None).to_numpy()
    shortest = np.diff(wall).min()
    if shortest >= np.timedelta64(28, "D"):
        months = regular(wall.astype("datetime64[M]").astype(np.int64))
        if months and (stamps.is_month_end.all() or np.ptp(stamps.day) <= 3):
            end = stamps.is_month_end.all()
            offset = pd.offsets.MonthEnd(months.offset) if end else pd.DateOffset(months=1)
            return Grid(months.steps, offset if end else offset * months.offset)
    if shortest >= np.timedelta64(1, "D"):
        days = wall.astype("datetime64[D]")
        if shortest == np.timedelta64(1, "D") and np.is_busday(days).all() and len(days) > 5:
            working = regular(np.busday_count(days[0], days))
            return working and Grid(working.steps, pd.offsets.BusinessDay(working.offset))
        calendar = regular(days.astype(np.int64))
        return calendar and Grid(calendar.steps, pd.DateOffset(days=calendar.offset))
    # Within a day the clock may change for summer, so count elapsed time.
    ticks = regular((stamps - stamps[0]).to_numpy().astype(np.int64))
    return ticks and Grid(ticks.steps, pd.Timedelta(ticks.offset, unit=stamps.unit))


def regular(ticks: Integers | Floats) -> Grid | None:
    """The steps, if nearly all the ticks are close to a whole number of one common step apart."""
    gaps = np.diff(ticks)
    if 0 < gaps.max() <= 1.01 * gaps.min():  # the usual case, quickly
        return Grid(np.ones(len(gaps), np.intp), gaps[0].item())
    shortest = np.quantile(gaps, 0.1, method="lower")
    if shortest <= 0:
        return None
    single = gaps[np.abs(gaps - shortest) <= 0.25 * shortest]
    exact = gaps / single.mean()
    steps = np.rint(exact).astype(np.intp).clip(min=1)
    # The slack allows for stamps that were rounded, and for a logger's jitter.
    if np.count_nonzero(np.abs(exact - steps) > 0.15) > max(0.05 * len(gaps), len(gaps) > 10):
        return None
    return Grid(steps, np.quantile(single, 0.5, method="lower").item())
