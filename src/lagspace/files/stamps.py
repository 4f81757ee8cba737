"""Columns are a time if together they make valid, ordered stamps, whatever they are called."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from lagspace.files.table import Table
from lagspace.series.grid import fit_grid

#: Each part of a stamp: its usual names, the parts that it divides, its range, its seconds, and how
#: high it must get under another name. Three sites a day aren't hours, nor 36 rows a year weeks.
PARTS = {
    "year": ("years?|yr|yy|yyyy|jahr", "", 0, 9999, 0, 0),
    "quarter": ("quarter|qtr", "year", 1, 4, 0, 4),
    "month": ("months?|mon?|mm|mn|monat", "year", 1, 12, 0, 12),
    "week": ("week|wk", "year", 1, 53, 7 * 86400, 52),
    "yday": ("doy|day|day.of.year", "year", 1, 366, 86400, 74),
    "day": ("day|dd|dy|tag", "month", 1, 31, 86400, 28),
    "hour": ("hour|hr|hh|time", "date day yday", 0, 24, 3600, 18),
    "hhmm": ("hhmm|hour|time", "date day yday", 0, 2400, 60, 1800),
    "minute": ("minute|min|mm|mn", "hour", 0, 59, 60, 30),
    "second": ("second|sec|ss", "minute hhmm", 0, 60, 1, 30),
}
#: The column of each part, from the largest: a date or a year.
Recipe = dict[str, int]


def best_recipe(table: Table, values: dict[int, Any]) -> Recipe | None:
    """The columns, among `values`, that make the most distinct stamps with the fewest holes."""
    named = {k: {p for p in PARTS if table.is_called(k, PARTS[p][0])} for k in values}
    numbers = {k: cells for k, cells in values.items() if cells.dtype.kind != "M"}

    def divided(recipe: Recipe, stamps: Any, plausible: bool) -> Iterator[tuple[Any, Recipe]]:
        """A recipe and its merit; then those that divide its last part by another column."""
        ticks, last = np.unique(stamps.dropna().astype(np.int64)), [*recipe][-1]
        if plausible:
            span = fit_grid(ticks).steps.sum() if len(ticks) > 1 else 0
            agreed = sum(part in named[k] or part == "date" for part, k in recipe.items())
            yield (len(ticks), agreed, -span, len(recipe), -np.ptp([*recipe.values()])), recipe
        for part, (_, within, low, high, _, reach) in PARTS.items():
            for k, cells in numbers.items() if last in within.split() else ():
                called, near = part in named[k], not named[k] and abs(k - recipe[last]) <= 3
                needed = (called or near) and not stamps.is_unique
                if k in recipe.values() or not (needed or (called and cells.nunique() == 1)):
                    continue
                if low <= cells.min() <= cells.max() <= high:
                    finer = _divide(stamps, part, cells)
                    if finer.count() > 0.9 * len(finer) and (called or one_way(finer) >= 0.9):
                        full = called or cells.max() >= reach or len(ticks) == 1
                        yield from divided(recipe | {part: k}, finer, full)

    starts = [{"date": k} for k in values if k not in numbers]
    for k, cells in numbers.items():
        low, high = (0, 9999) if "year" in named[k] else (1000, 2500)
        if low <= cells.min() <= cells.max() <= high and not (cells % 1).any():
            starts.append({"year": k})
    found = [each for s in starts for each in divided(s, assemble(s, values), "date" in s)]
    return max(found, key=lambda each: each[0])[1] if found else None


def assemble(recipe: Recipe, values: dict[int, Any]) -> "pd.Series[Any]":
    """The stamps that a recipe makes; NaT where there is no such time."""
    (largest, column), *rest = recipe.items()
    stamps: pd.Series[Any] = values[column]
    if largest == "year":
        if stamps.max() < 100:  # the century turns where 99 is followed by 0
            stamps = stamps + 100 * (19 + (stamps.iloc[0] < 50) + (stamps.diff() < -90).cumsum())
        stamps = month_starts(12 * (stamps - 1970))
    for part, column in rest:
        stamps = _divide(stamps, part, values[column])
    return stamps


def one_way(values: "pd.Series[Any]") -> float:
    """The share of the steps that don't go against the usual direction."""
    ticks = values.dropna().to_numpy()
    against = min(np.sum(ticks[1:] < ticks[:-1]), np.sum(ticks[1:] > ticks[:-1]))
    return float(1 - against / max(len(ticks) - 1, 1))


def _divide(stamps: Any, part: str, counts: Any) -> Any:
    _, _, low, high, seconds, _ = PARTS[part]
    whole = (counts == counts.round()) | (part in ("yday", "hour", "second"))
    counts = counts.where(counts.between(low, high) & whole) - low
    if not seconds:
        return month_starts(12 * (stamps.dt.year - 1970) + counts * 12 // high)
    if part == "week":  # the first is the one with 4 January in it
        stamps = stamps + pd.to_timedelta(3 - (stamps.dt.day_of_week + 3) % 7, "D")
    elif part == "day":
        counts = counts.where(counts < stamps.dt.days_in_month)
    elif part == "hhmm":
        counts = counts.where(counts % 100 < 60) - 40 * (counts // 100)
    return stamps + (1e6 * seconds * counts).round().to_numpy().astype("timedelta64[us]")


def month_starts(months: "pd.Series[Any]") -> "pd.Series[Any]":
    """Dates from months since 1970."""
    return pd.Series(months.to_numpy().astype("datetime64[M]").astype("M8[s]"), months.index)
