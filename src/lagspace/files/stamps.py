"""Columns are a time if together they make valid, ordered stamps, whatever they are called."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lagspace.files.table import Table
from lagspace.series.dates import unpack_clock
from lagspace.series.grid import fit_grid

#: Each part of a stamp: its usual names, the parts that it divides, its range, its length, and how
#: high it must get under another name. Three sites a day aren't hours, nor 36 rows a year weeks.
PARTS = {
    "year": ("years?|yr|yy|yyyy|jahr", "", 0, 9999, (12, "M"), 0),
    "quarter": ("quarter|qtr", "year", 1, 4, (3, "M"), 4),
    "month": ("months?|mon?|mm|mn|monat", "year", 1, 12, (1, "M"), 12),
    "week": ("week|wk", "year", 1, 53, (7, "D"), 52),
    "yday": ("doy|day|day.of.year", "year", 1, 366, (86400, "s"), 74),
    "day": ("day|dd|dy|tag", "month", 1, 31, (86400, "s"), 28),
    "hour": ("hour|hr|hh|time", "date day yday", 0, 24, (36e8, "us"), 18),
    "half-hour": (".*(period|interval).*|sp", "date day yday", 1, 50, (1800, "s"), np.inf),
    "quarter-hour": (".*(period|interval).*", "date day yday", 1, 100, (900, "s"), np.inf),
    "hhmm": ("hhmm|hour|time", "date day yday", 0, 2400, (1, "s"), 1800),
    "hhmmss": ("hhmmss|time", "date day yday", 0, 240000, (1, "s"), 150000),
    "minute": ("minute|min|mm|mn", "hour", 0, 59, (60, "s"), 30),
    "second": ("second|sec|ss", "minute hhmm", 0, 60, (1e6, "us"), 30),
}
#: The column of each part, from the largest.
Recipe = dict[str, int]


def best_recipe(table: Table, values: dict[int, Any]) -> Recipe | None:
    """The columns, among `values`, that make the most distinct stamps with the fewest holes."""
    named = {k: {p for p in PARTS if table.is_called(k, PARTS[p][0])} for k in values}
    numbers = {k: cells for k, cells in values.items() if cells.dtype.kind != "M"}

    def divided(recipe: Recipe, stamps: Any, plausible: bool) -> Iterator[tuple[Any, Recipe]]:
        """A recipe and its merit; then those that divide its last part by another column."""
        known = stamps[~np.isnat(stamps)].astype(np.int64)
        ticks, last = np.unique(known), [*recipe][-1]
        # Without a year, parts are a time only if they put every row in order.
        if plausible and ({"date", "year"} & {*recipe} or np.array_equal(ticks, known)):
            span = fit_grid(ticks).steps.sum() if len(ticks) > 1 else 0
            agreed = sum(part in named[k] or part == "date" for part, k in recipe.items())
            yield (len(ticks), agreed, -span, len(recipe), -np.ptp([*recipe.values()])), recipe
        for part, (_, within, low, high, _, reach) in PARTS.items():
            for k, cells in numbers.items() if last in within.split() else ():
                called = part in named[k]
                near = named[k] <= {"half-hour", "quarter-hour"} and abs(k - recipe[last]) <= 3
                needed = (called or near) and len(ticks) < len(stamps)
                if k in recipe.values() or not (needed or (called and cells.nunique() == 1)):
                    continue
                if low <= cells.min() <= cells.max() <= high:
                    finer = _divide(stamps, part, cells)
                    if np.isnat(finer).mean() < 0.1 and (called or one_way(finer) >= 0.9):
                        full = called or cells.max() >= reach or len(ticks) == 1
                        yield from divided(recipe | {part: k}, finer, full)

    starts = [{"date": k} for k in values if k not in numbers]
    for k, cells in numbers.items():
        low, high = (0, 9999) if "year" in named[k] else (1000, 2500)
        if low <= cells.min() <= cells.max() <= high and not (cells % 1).any():
            starts.append({"year": k})
    starts = starts or [
        {part: k} for k in numbers for part in sorted(named[k] & {"month", "yday", "hour"})
    ]
    found = [each for s in starts for each in divided(s, assemble(s, values), "date" in s)]
    return max(found, key=lambda each: each[0])[1] if found else None


def assemble(recipe: Recipe, values: dict[int, Any]) -> Any:
    """The stamps that a recipe makes; NaT where there is no such time."""
    (largest, column), *rest = recipe.items()
    first = values[column].ffill()  # it may be written only once
    if largest == "date":
        stamps = first.to_numpy(f"M8[{first.dt.unit}]")
    elif largest == "year":
        if first.max() < 100:  # the century turns where 99 is followed by 0
            first = first + 100 * (19 + (first.iloc[0] < 50) + (first.diff() < -90).cumsum())
        stamps = (first - 1970).to_numpy().astype("M8[Y]")
    else:  # the year or day is not given, so count its turns; 1972 is a leap year
        turns, day = (first.diff() < 0).cumsum().to_numpy(), values[recipe.get("day", column)]
        leap = turns[(first == 366) | ((first == 2) & (day == 29))]
        turns = turns + (2 - leap[0] if len(leap) else 3)
        stamps, rest = turns.astype("M8[D]" if largest == "hour" else "M8[Y]"), [*recipe.items()]
    for part, column in rest:
        stamps = _divide(stamps, part, values[column])
    return stamps


def one_way(ticks: Any) -> float:
    """The share of the steps that don't go against the usual direction."""
    against = min(np.sum(ticks[1:] < ticks[:-1]), np.sum(ticks[1:] > ticks[:-1]))
    return float(1 - against / max(len(ticks) - 1, 1))


def _divide(stamps: Any, part: str, column: Any) -> Any:
    _, _, low, high, (length, unit), _ = PARTS[part]
    counts = column.to_numpy()
    valid = (low <= counts) & (counts <= high)
    valid &= part in ("yday", "hour", "second") or counts == counts.round()
    if part == "week":  # the first is the one with 4 January in it
        stamps = np.busday_offset(stamps + np.timedelta64(3, "D"), 0, "backward", "Mon")
    elif part.startswith("hhmm"):
        counts = unpack_clock(counts * (100 if part == "hhmm" else 1))
    finer = stamps + (length * (counts - low)).round().astype(f"m8[{unit}]")
    if part == "day":
        valid[counts > 28] &= finer[counts > 28] < stamps[counts > 28] + np.timedelta64(1, "M")
    finer[~valid] = "NaT"
    return finer
