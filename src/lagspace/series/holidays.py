"""Which working days without a sample are holidays. Holidays come back each year; holes don't."""

import numpy as np
import pandas as pd

from lagspace.runtime.types import Booleans, Integers

#: Exchanges close on up to 15 occasions in 260 working days, for up to 7 of those days at a time.
CLOSURES, LONGEST_CLOSURE = 0.055, 7
#: Elections, storms and funerals close them on a few more days a year.
ONE_OFF = 0.012
#: The days in twelve or thirteen moons, after which a lunar feast returns.
LUNAR_YEARS = np.array([354, 355, 383, 384, 385])


def holidays(days: Integers, closed: Booleans) -> Booleans:
    """Among all the working `days` of a span, counted from 1970, the `closed` ones that are off."""
    run = np.cumsum(~closed)
    brief = closed & (np.bincount(run, closed)[run] <= LONGEST_CLOSURE)
    if not brief.any():
        return brief

    def few(some: Booleans, share: float) -> bool:
        return len(np.unique(run[some])) <= 2 + share * len(days)

    if days[-1] - days[0] < 3 * 365:  # too soon to see what returns, so only their number tells
        return brief & few(brief, CLOSURES)
    known: Booleans = brief & _yearly(days, closed)
    if few(brief & ~known, CLOSURES):
        known |= _lunar(days, brief & ~known)
    if few(brief & ~known, ONE_OFF):
        return brief
    return known & bool(3 * known.sum() > brief.sum())  # of many holes, a few return by chance


def _lunar(days: Integers, closed: Booleans) -> Booleans:
    """The closed days that are a lunar year from another, if more are than chance explains."""
    returns = np.r_[LUNAR_YEARS, -LUNAR_YEARS]
    partnered = np.isin(days, days[closed, None] + returns)
    chance, found = partnered.mean(), closed & partnered
    expected = chance * closed.sum()  # they come in pairs, which doubles the variance
    return found & bool(found.sum() > expected + 2 * np.sqrt(2 * expected * (1 - chance)))


def _yearly(days: Integers, closed: Booleans) -> Booleans:
    """The days that are closed in most years: by date, as a month's nth weekday, or by Easter."""
    dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
    years, year = np.unique(dates.year, return_inverse=True)
    easters = pd.DatetimeIndex([pd.Timestamp(y, 1, 1) + pd.offsets.Easter() for y in years])
    weekday = 7 * dates.month + dates.day_of_week

    def usual(names: pd.Index) -> Booleans:
        _, name, seen = np.unique(names, return_inverse=True, return_counts=True)
        return np.asarray(np.bincount(name, closed) >= np.maximum(seen.clip(2, 3), 0.6 * seen))[
            name
        ]

    def date(ahead: int) -> pd.Index:
        later = dates + pd.Timedelta(ahead, "D")
        return 100 * later.month + later.day

    fixed = usual(date(0))
    # A date that falls on a day off is kept on a working day beside it.
    kept = [date(k).isin(date(0)[fixed]) & ~np.isin(days + k, days) for k in (-2, -1, 1)]
    nth = usual(5 * weekday + (dates.day - 1) // 7)
    nth_last = usual(5 * weekday + (dates.days_in_month - dates.day) // 7)
    return np.asarray(np.any([fixed, *kept, nth, nth_last, usual(dates - easters[year])], axis=0))
