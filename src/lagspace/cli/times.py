"""Which columns tell the time, and what time they tell."""

import calendar
import re
from typing import Any

import numpy as np
import pandas as pd

from lagspace.cli.cells import DATE
from lagspace.cli.dates import parse_dates
from lagspace.cli.table import Table, first_line

SAMPLE = 500
#: The parts of a date: their names, and their range.
PARTS = {
    "year": (r"years?|yr|yyyy|jahr", 1, 9999),
    "quarter": (r"quarter|qtr", 1, 4),
    "month": (r"months?|mon?|mm|monat", 1, 12),
    "day": (r"day|dd|tag", 1, 31),
    "hour": (r"hour|hr|hh", 0, 24),
    "minute": (r"minute", 0, 59),
}
#: Names that always mean time, and names that do if the values run one way.
TIME = r"(year|timestamp|date|datetime|datum|decimal date)( ?[(\[].*)?|time"
MAYBE_TIME = r"(t|time|zeit|year|day|week|month|hour|minute|index|idx|step|sample|row)([ _(\[].*)?"
MONTHS = {
    name.casefold(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
}


def tells_time(table: Table, column: int) -> bool:
    """Whether a column is plainly a time or an index: as dates, by name, or by even steps."""
    name = table.names[column].casefold()
    if re.fullmatch(TIME, name) or _holds_dates(table, column) or column in _parts(table).values():
        return True
    values = table.numbers(column, SAMPLE).dropna().to_numpy()
    steps = np.diff(values)
    if len(steps) < 2 or not steps.any():
        return False
    if re.fullmatch(MAYBE_TIME, name) and _one_way(values) >= min(0.9, 1 - 1 / len(steps)):
        return True
    usual = np.median(steps)
    return _one_way(values) == 1 and bool(np.mean(np.abs(steps - usual) < 0.05 * abs(usual)) > 0.9)


def find_times(table: Table, columns: list[int], order: str | None) -> "pd.Series[Any] | None":
    """Each row's time, from the best of some columns that tell it, by line number."""
    dated = [column for column in columns if _holds_dates(table, column)]
    parts = {part: column for part, column in _parts(table).items() if column in columns}
    numbers: dict[str, Any] = {part: _part(table, column) for part, column in parts.items()}
    if dated:
        dates = table.cells[dated[0]]
        if len(dated) > 1 and re.match(r"\d\d?:\d\d", str(table.cells[dated[1]].iloc[0])):
            dates = dates.astype("string") + " " + table.cells[dated[1]].astype("string")
        if dates.dtype.kind != "M":
            dates = parse_dates(dates.astype("string"), order)
        if "hour" in parts and dates.dtype.kind == "M" and not dates.is_unique:
            dates = dates + pd.to_timedelta(60 * numbers["hour"] + numbers.get("minute", 0), "min")
        return _complete(dates, table, dated[0])
    if "quarter" in parts:
        numbers.setdefault("month", 3 * numbers.pop("quarter") - 2)
    if numbers.keys() >= {"year", "month"}:
        stamps = pd.to_datetime(pd.DataFrame({"day": 1} | numbers), errors="coerce")
        return _complete(stamps, table, parts.get("month", parts["year"]))
    # A month or an hour alone only goes round; and a named time says more than a row's number.
    cycling = [
        parts[part]
        for part in parts
        if part != "year" and not numbers.get(part, table.cells[parts[part]]).is_unique
    ]
    for column in sorted(
        columns, key=lambda k: not re.match(r"y|t|da|de|j|z", table.names[k].casefold())
    ):
        times = table.numbers(column)
        if column not in cycling and times.notna().mean() > 0.5:
            if table.names[column].casefold() == "date" and times.between(2e4, 6e4).all():
                days = pd.to_datetime(times, unit="D", origin="1899-12-30")  # a spreadsheet's
                return days.dt.round("s").rename("date")
            return _complete(_packed_dates(times), table, column)
    return None


def rolls_over(times: "pd.Series[float]", steps: Any) -> bool:
    """Whether each jump only resets the last digits, as in 2021.12, 2022.01 or 0850, 0900."""
    jumps = np.flatnonzero(steps > 1)
    if str(times.name).casefold() == "year" and not (times % 1).any():
        return False
    decimals = next((k for k in range(4) if np.allclose(times, times.round(k), 0, 1e-7)), 0)
    codes = np.rint(times.to_numpy() * 10**decimals)
    leaps = np.diff(codes)[jumps]
    last_digits = codes[jumps + 1] % 10 ** np.ceil(np.log10(leaps + 1))
    return bool(np.all((leaps >= 6) & (last_digits <= 1)))


def _one_way(values: Any) -> float:
    """The share of the steps that don't go against the usual direction."""
    steps = np.diff(values)
    return float(max(np.mean(steps >= 0), np.mean(steps <= 0))) if len(steps) else 1.0


def is_month_table(table: Table) -> bool:
    """Whether each row is a year and its twelve months."""
    months = [MONTHS.get(name.casefold(), name) for name in table.names[1:13]]
    if len(table.names) < 13 or not _are_years(table.numbers(0)):
        return False
    unnamed = len(table.names) == 13 and not any(table.names)
    return [str(month) for month in months] == [str(k) for k in range(1, 13)] or (
        unnamed and bool((table.numbers(0).diff().abs().iloc[1:] == 1).all())
    )


def _holds_dates(table: Table, column: int) -> bool:
    cells = table.cells[column].iloc[:SAMPLE].dropna()
    if cells.dtype.kind == "M":
        return True
    if (
        cells.dtype.kind in "iufb"
        or not len(cells)
        or table.numbers(column, SAMPLE).count() > len(cells) / 2
    ):
        return False
    return bool(np.mean([bool(DATE.fullmatch(str(cell).strip())) for cell in cells]) > 0.5)


def _are_years(values: "pd.Series[float]") -> bool:
    return bool((values.between(1000, 2500) & (values % 1 == 0)).all())


def _parts(table: Table) -> dict[str, int]:
    """The columns for the year, the month and so on: by name, or unnamed and in that order."""
    named = {
        part: column
        for part, (pattern, low, high) in PARTS.items()
        for column, name in enumerate(table.names)
        if re.fullmatch(pattern, name.casefold())
        and _is_part(_part(table, column, SAMPLE).dropna(), low, high)
    }
    if named or len(table.names) < 3 or not _are_years(years := table.numbers(0, SAMPLE)):
        return named
    if years.is_unique or not _part(table, 1, SAMPLE).between(1, 12).all():
        return {}
    daily = table.cells.iloc[:SAMPLE, :2].duplicated().any()
    return {"year": 0, "month": 1} | ({"day": 2} if daily else {})


def _is_part(values: "pd.Series[float]", low: int, high: int) -> bool:
    whole = (values.between(low, high) & (values % 1 == 0)).all()
    return len(values) > 0 and bool(whole) and _one_way(values) >= 0.7


def _part(table: Table, column: int, rows: int | None = None) -> "pd.Series[float]":
    numbers = table.numbers(column, rows)
    if numbers.notna().all():
        return numbers
    return numbers.fillna(
        table.cells[column].iloc[:rows].astype(str).str.strip(" .").str.casefold().map(MONTHS)
    )


def _packed_dates(times: "pd.Series[float]") -> "pd.Series[Any]":
    """Numbers such as 20240131 or 202401 as dates, and any others as they are."""
    if not times.between(1e5, 2.5e13).all() or (times % 1).any():
        return times
    digits = times.astype(np.int64).astype(str)
    length = len(digits.iloc[0])
    form = {6: "%Y%m", 7: "%Y%j"}.get(length, "%Y%m%d%H%M%S"[: length - 2])
    if length in (9, 11, 13) or not digits.iloc[0].startswith(("18", "19", "20")):
        return times
    dates = pd.to_datetime(digits, format=form, errors="coerce")
    return dates if dates.notna().all() else times


def _complete(times: "pd.Series[Any]", table: Table, column: int) -> "pd.Series[Any]":
    if times.isna().any():
        line = first_line(times.isna())
        cell = table.cells[column].loc[line]
        fault = "has no time" if pd.isna(cell) else f"has {str(cell)[:40]!r}, which is not a time,"
        raise ValueError(f"Line {line} {fault} in {table.label(column)}. Mend or remove that row.")
    return times.rename(table.names[column] if times.dtype.kind != "M" else "date")
