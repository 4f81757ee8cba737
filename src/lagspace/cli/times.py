"""Which columns tell the time, and what time they tell."""

import calendar
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from lagspace.cli.layout import DATE
from lagspace.cli.table import Table, first_line
from lagspace.series.calendar import places

SAMPLE = 500
PARTS = {
    "year": r"years?|yr|yyyy|jahr",
    "month": r"months?|mon?|mm|monat",
    "day": r"day|dd|tag",
    "hour": r"hour|hr|hh",
    "minute": r"minute",
}
TIME = (
    r"(t|time|timestamp|date|datetime|datum|zeit|decimal date|week|quarter"
    r"|index|idx|step|sample|row)([ _(\[].*)?"
)
MONTHS = {
    name.casefold(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
}


def tells_time(table: Table, column: int) -> bool:
    """Whether a column is plainly a time or an index: by name, as dates, or by even steps."""
    name = table.names[column].casefold()
    if re.fullmatch("|".join([*PARTS.values(), TIME]), name) or _holds_dates(table, column):
        return True
    values = table.numbers(column, SAMPLE).dropna().to_numpy()
    steps = np.diff(values)
    if len(steps) < 2 or not (np.all(steps > 0) or np.all(steps < 0)):
        return column < 2 and _parts(table).keys() >= {"year", "month"} and not name
    return bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.05) > 0.9)


def find_times(table: Table, columns: list[int], day_first: bool | None) -> "pd.Series[Any] | None":
    """Each row's time, from the best of some columns that tell it, by line number."""
    dated = [column for column in columns if _holds_dates(table, column)]
    if dated:
        text = table.cells[dated[0]].astype("string")
        if len(dated) > 1 and re.match(r"\d\d?:\d\d", str(table.cells[dated[1]].iloc[0])):
            text = text + " " + table.cells[dated[1]].astype("string")
        return _complete(_dates(text, day_first), table, dated[0])
    parts = {part: column for part, column in _parts(table).items() if column in columns}
    if parts.keys() >= {"year", "month"}:
        numbers = {"day": 1} | {part: _part(table, column) for part, column in parts.items()}
        stamps = pd.to_datetime(pd.DataFrame(numbers), errors="coerce")
        return _complete(stamps, table, parts["month"])
    for column in columns:
        times = table.numbers(column)
        if times.notna().mean() > 0.5:
            return _complete(_packed_dates(times), table, column)
    return None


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
        for part, pattern in PARTS.items()
        for column, name in enumerate(table.names)
        if re.fullmatch(pattern, name.casefold())
    }
    if named or len(table.names) < 3 or not _are_years(years := table.numbers(0, SAMPLE)):
        return named
    if years.is_unique or not _part(table, 1).between(1, 12).all():
        return {}
    daily = table.cells.iloc[:SAMPLE, :2].duplicated().any()
    return {"year": 0, "month": 1} | ({"day": 2} if daily else {})


def _part(table: Table, column: int) -> "pd.Series[float]":
    numbers = table.numbers(column)
    if numbers.notna().all():
        return numbers
    return numbers.fillna(
        table.cells[column].astype(str).str.strip(" .").str.casefold().map(MONTHS)
    )


def _packed_dates(times: "pd.Series[float]") -> "pd.Series[Any]":
    """Numbers such as 20240131 or 202401 as dates, and any others as they are."""
    for form, low, high in ("%Y%m%d", 1e7, 2.5e7), ("%Y%m", 1e5, 2.5e5):
        if times.between(low, high).all() and (times % 1 == 0).all():
            dates = pd.to_datetime(times.astype(int).astype(str), format=form, errors="coerce")
            return dates if dates.notna().all() else times
    return times


def _dates(text: "pd.Series[str]", day_first: bool | None) -> "pd.Series[Any]":
    first = text.dropna().iloc[0].strip()
    if re.match(r"\d{4}-\d\d", first):
        zoned = bool(re.search(r":\d\d(\.\d+)? ?(Z|[-+]\d\d:?\d\d)$", first))
        return pd.to_datetime(text, format="ISO8601", errors="coerce", utc=zoned)
    if re.fullmatch(r"\d\d?:\d\d(:\d\d(\.\d+)?)?", first):
        elapsed = pd.to_timedelta(
            text + ":00" * (first.count(":") == 1), errors="coerce"
        ).dt.total_seconds()
        return elapsed + 86400 * (elapsed.diff() < -43200).cumsum()  # past midnight
    if not re.match(r"\d\d?[-/.]\d\d?[-/.]\d", first):
        return _parsed(text.str.strip(), first, False)
    if day_first is not None or re.match(r"\d\d?\.", first):  # with dots, the day comes first
        return _parsed(text.str.strip(), first, day_first is not False)
    readings = [_parsed(text.str.strip(), first, each) for each in (False, True)]
    faults = [_faults(reading) for reading in readings]
    if faults[0] == faults[1] and not readings[0].equals(readings[1]) and not faults[0][0]:
        raise ValueError(
            f"A date such as {first} may give the day or the month first; "
            "say which with --dates dmy or --dates mdy."
        )
    return readings[faults[1] < faults[0]]


def _parsed(text: "pd.Series[str]", first: str, day_first: bool) -> "pd.Series[Any]":
    with warnings.catch_warnings(action="ignore"):
        form = guess_datetime_format(first, dayfirst=day_first) or "mixed"
        return pd.to_datetime(
            text, format=form, dayfirst=day_first, errors="coerce", utc="%z" in form
        )


def _faults(dates: "pd.Series[Any]") -> tuple[int, bool, bool]:
    """How badly a reading of some dates fits: unreadable cells, disorder, and missing dates."""
    if dates.isna().any() or not dates.is_unique:
        return int(dates.isna().sum()), True, True
    ordered = dates.is_monotonic_increasing or dates.is_monotonic_decreasing
    gappy = places(pd.DatetimeIndex(dates).sort_values(), len(dates))[-1] >= len(dates)
    return 0, not ordered, bool(gappy) or not ordered


def _complete(times: "pd.Series[Any]", table: Table, column: int) -> "pd.Series[Any]":
    if times.isna().any():
        line = first_line(times.isna())
        cell = table.cells[column].loc[line]
        fault = "has no time" if pd.isna(cell) else f"has {str(cell)[:40]!r}, which is not a time,"
        raise ValueError(f"Line {line} {fault} in {table.label(column)}. Mend or remove that row.")
    return times.rename(table.names[column] if times.dtype.kind != "M" else "date")
