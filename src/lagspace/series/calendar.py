"""The one rule for time: where each label falls, and which labels come next.

A declared `freq` is the calendar. Otherwise labels that fit a grid take their places on it, and its
holes are gaps. Labels that fit none are consecutive events, broken at long pauses.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagspace.runtime.types import Integers
from lagspace.series.grid import fit_grid
from lagspace.series.holidays import CLOSURES, holidays

UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1, "millisecond": 1e-3}


class Calendar(NamedTuple):
    #: From each label to the next: 1, or more across a gap.
    steps: Integers
    #: One step in words, and the labels so many steps after the last. Events have neither.
    step: str | None = None
    after: Callable[[Integers], Any] | None = None


def places(index: pd.Index | None, length: int) -> Integers:
    """Where each sample falls once the missing ones are given their places."""
    if index is None or not _is_time(index) or _is_even(index):
        return np.arange(length)
    return np.concatenate([[0], find_calendar(index).steps.cumsum()])


def time_line(index: pd.Index | None, length: int) -> tuple[Integers, Integers]:
    """As `places`, with each break shortened to one gap; and the places that follow a break.

    No lag may cross a break. It is a pause in events, or one so long that it would fill the memory.
    """
    if index is None or not _is_time(index) or _is_even(index):
        return np.arange(length), np.arange(0)
    steps, step, _ = find_calendar(index)
    broken = steps > 1 if step is None else np.zeros(len(steps), bool)
    if step and steps.sum(dtype=float) > 11 * length:
        broken = steps > 10 * length // np.count_nonzero(steps > 10)
    spots = np.concatenate([[0], np.where(broken, 2, steps).cumsum()])
    return spots, spots[1:][broken]


def following(index: pd.Index | None, count: int) -> pd.Index | None:
    """The `count` labels after `index`, or None if it keeps no calendar."""
    if index is None or not _is_time(index):
        return None
    if isinstance(index, pd.DatetimeIndex) and index.freq is not None:
        return pd.date_range(index[-1], periods=count + 1, freq=index.freq, name=index.name)[1:]
    after = find_calendar(index).after
    return None if after is None else pd.Index(after(np.arange(1, count + 1)), name=index.name)


def find_calendar(index: Any) -> Calendar:
    """The calendar that two or more rising dates, periods, durations or numbers keep."""
    if isinstance(index, pd.DatetimeIndex):
        wall = index.tz_localize(None)
        return _months(index, wall) or _working_time(index, wall) or _elapsed_time(index, wall)
    if isinstance(index, pd.TimedeltaIndex):
        return _clock(index)
    if isinstance(index, pd.PeriodIndex):
        steps, words, after = find_calendar(index.to_timestamp())
        return Calendar(steps, words, after and (lambda k: _periods(after(k), index)))
    numbers = np.asarray(index, np.int64 if index.dtype.kind in "iu" else float)
    steps, step = fit_grid(numbers)
    if step is None:
        return Calendar(steps)
    if numbers.dtype.kind == "i" and abs(step - round(step)) < 0.01 * step:
        step = round(step)
    return Calendar(steps, f"{step:.6g}", lambda k: numbers[-1] + step * k)


def _is_time(index: pd.Index) -> bool:
    """Whether labels tell the time. Text, and numbers in no order, are only names."""
    dated = index.dtype.kind in "mM" or isinstance(index, pd.PeriodIndex)
    if len(index) < 2 or not (dated or index.dtype.kind in "iuf"):
        return False
    if index.is_monotonic_increasing and index.is_unique:
        return dated or bool(np.isfinite(index[-1] - index[0]))
    # Row numbers that count down to 0 are what x[::-1] leaves, when it puts the oldest first.
    if dated or (index.is_monotonic_decreasing and index.is_unique and not _is_reversed(index)):
        raise ValueError(
            "The times in the index must increase, with none repeated or blank. Use "
            "x.sort_index(), pass separate trials as a list, or pass x.to_numpy() to ignore them."
        )
    return False


def _is_reversed(index: pd.Index) -> bool:
    return index.name is None and index.dtype.kind == "i" and index[-1] == 0


def _is_even(index: Any) -> bool:
    declared = isinstance(index, pd.DatetimeIndex) and index.freq is not None
    if declared or isinstance(index, pd.RangeIndex):
        return True
    intervals = np.diff(index.asi8 if index.dtype.kind not in "iuf" else index.to_numpy())
    return bool(intervals.max() <= 1.01 * intervals.min())


def _clock(index: Any) -> Calendar:
    """Equal steps of elapsed time, which a change of the clocks doesn't disturb."""
    steps, step = fit_grid(index.asi8)
    if step is None:
        return Calendar(steps)
    seconds = step * (np.timedelta64(1, index.unit) / np.timedelta64(1, "s"))
    # Stamps with jitter give the step only roughly, and clocks are set to round ones.
    slack = 1e-9 if np.ptp(np.diff(index.asi8) / steps) == 0 else 0.005
    for unit, size in UNITS.items():
        count = round(seconds / size)
        if abs(seconds - count * size) <= slack * seconds:
            offset: Any = pd.Timedelta(count * size, "s")
            if unit == "day" and index.dtype.kind == "M":
                offset = pd.DateOffset(days=count)
            return Calendar(steps, _count(count, unit), _adding(index[-1], offset))
    return Calendar(steps, f"{seconds:.6g} seconds", _adding(index[-1], pd.Timedelta(seconds, "s")))


def _elapsed_time(index: pd.DatetimeIndex, wall: Any) -> Calendar:
    calendar = _clock(index)
    # A reading a day, at no fixed hour, shows as close stamps that still never share a day.
    for unit, name in () if calendar.step else (("D", "day"), ("h", "hour"), ("m", "minute")):
        steps, size = np.diff(_ticks(wall, unit)), pd.Timedelta(UNITS[name], "s")
        if steps.min() == 1 and np.mean(steps == 1) > 1 / 3 and wall.diff().min() < 0.75 * size:
            return Calendar(steps, f"1 {name}", _adding(index[-1], size))
    return calendar


def _months(index: pd.DatetimeIndex, wall: pd.DatetimeIndex) -> Calendar | None:
    """One to three fixed days in a month, or one that moves by under a week."""
    if np.diff(wall.to_numpy()).min() < np.timedelta64(7, "D"):
        return None
    months, days = _ticks(wall, "M"), wall.day.to_numpy()
    # Every month has a 28th, which stands for its end.
    slots, slot = np.unique(days.clip(max=28), return_inverse=True)
    if np.diff(months).min() > 0 and np.ptp(slots) < 7:
        slot[:] = 0
    elif len(slots) > min(3, len(days) // 3):
        return None
    if len(days) > 3 and len(slots) > 1 and np.ptp(np.diff(_ticks(wall, "D"))) == 0:
        return None  # 30 days or 52 weeks apart, and so slipping through the month
    per_month = int(slot.max()) + 1
    ticks = per_month * months + slot
    steps, step = fit_grid(ticks)
    if step is None:
        return None
    stride = round(step)

    def after(ahead: Integers) -> list[pd.Timestamp]:
        rules = [_day_of_month(wall[slot == k][-36:]) for k in range(per_month)]
        later = (divmod(int(tick), per_month) for tick in ticks[-1] + stride * ahead)
        first = index[-1].replace(day=1)
        return [rules[k](first + pd.DateOffset(months=int(m - months[-1]))) for m, k in later]

    words = _count(stride // 12, "year") if stride % 12 == 0 else _count(stride, "month")
    return Calendar(steps, words if per_month == 1 else f"{stride}/{per_month} month", after)


def _day_of_month(dates: pd.DatetimeIndex) -> Callable[[pd.Timestamp], pd.Timestamp]:
    """The rule that most of the dates follow, as a move from the first of a month."""
    day, offsets = int(np.bincount(dates.day).argmax()), pd.offsets
    last: Any = dates[-1]
    rules: list[Callable[[pd.Timestamp], pd.Timestamp]] = [
        offsets.MonthEnd().rollforward,
        lambda first: first.replace(day=min(day, first.days_in_month)),
        offsets.BMonthEnd().rollforward,
        offsets.BMonthBegin().rollforward,
        offsets.LastWeekOfMonth(weekday=last.weekday()).rollforward,
        offsets.WeekOfMonth(week=min((last.day - 1) // 7, 3), weekday=last.weekday()).rollforward,
    ]
    return max(rules, key=lambda rule: sum(rule(date.replace(day=1)) == date for date in dates))


def _working_time(index: pd.DatetimeIndex, wall: pd.DatetimeIndex) -> Calendar | None:
    """A week with days off. Only its working days, or their working hours, are counted."""
    days = _ticks(wall, "D") + 3  # from a Monday
    weekdays = np.bincount(days % 7, minlength=7)
    worked = np.count_nonzero(weekdays > weekdays.max() / 5)
    # In under three weeks a day may be missing by chance, but hardly each Saturday and Sunday.
    if worked in (1, 7) or days[-1] - days[0] < (21 if weekdays[5:].any() else 7):
        return None
    daily = bool(np.diff(days).min() > 0)
    unit, per_day = ("D", 1) if daily else ("us", 86400 * 10**6)
    weeks, moments = np.divmod(_ticks(wall, unit) + 3 * per_day, 7 * per_day)
    slots, counts = np.unique(moments, return_counts=True)
    slots = slots[counts > counts.max() / 5]
    ticks = weeks * len(slots) + np.searchsorted(slots, moments, side="right") - 1
    steps = np.diff(ticks).clip(min=1)
    if len(slots) > 0.85 * len(index) or np.mean(steps == 1) < 0.25:
        return None  # the weeks aren't alike
    hours = np.bincount(slots // per_day, minlength=7)  # the slots of each weekday
    span = np.arange(days[0], days[-1] + 1)
    working = span[hours[span % 7] > 0]
    off = working[holidays(working - 3, ~np.isin(working, days))]
    steps = (steps - np.diff(np.r_[0, hours[off % 7].cumsum()][off.searchsorted(days)])).clip(min=1)
    missed = (steps - 1) / hours.max()  # in working days
    early = (np.diff(days) > 0) & (missed >= 1 / 3) & (missed < 1)
    if early.sum() <= 2 + CLOSURES * len(working):
        steps[early] = 1  # half days

    def after(ahead: Integers) -> pd.DatetimeIndex:
        week, slot = np.divmod(ticks[-1] + ahead, len(slots))
        later = (week - weeks[-1]) * 7 * per_day + slots[slot] - moments[-1]
        dates = pd.DatetimeIndex(wall[-1].to_numpy() + later.astype(f"timedelta64[{unit}]"))
        return dates.tz_localize(index.tz, np.ones(len(dates), bool), "shift_forward")

    return Calendar(steps, "1 working day" if daily else "1 slot of the working week", after)


def _ticks(wall: pd.DatetimeIndex, unit: str) -> Integers:
    return wall.to_numpy().astype(f"datetime64[{unit}]").astype(np.int64)


def _periods(dates: Any, like: Any) -> pd.PeriodIndex:
    return pd.DatetimeIndex(dates).to_period(like.freq)


def _adding(last: Any, offset: Any) -> Callable[[Integers], Any]:
    return lambda ahead: [last + offset * k for k in ahead.tolist()]


def _count(count: int, unit: str) -> str:
    return f"{count} {unit}{'s' * (count != 1)}"
