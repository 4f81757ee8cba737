"""Which columns tell the time, and what time they tell."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lagspace.files.stamps import assemble, best_recipe, one_way
from lagspace.files.table import Table
from lagspace.series.dates import DATE, parse_dates, part_number, unpack
from lagspace.series.grid import fit_grid

#: Names that always mean time; and names of a time, or of a count, if the values run one way.
TIME = r"year|timestamp|date|datetime|datum|decimal date|time$"
MAYBE_TIME = r"(t|time|zeit|year|day|week|month|hour|minute|second)s?([ _].*)?"
TIMELY = rf"{TIME}|{MAYBE_TIME}|(index|idx|step|sample|row|record)([ _].*)?"
#: Each row's time or None, the columns that gave it, and all that run as a time does.
Times = tuple[Any, list[int], list[int]]


def find_times(
    table: Table, sample: Table, free: list[int], given: list[int] | None, form: str | None
) -> Times:
    """The time in the `given` columns, or else in some `free` ones, as a sample of rows shows."""
    columns = free if given is None else given
    if form and "%" in form:
        return _by_format(table, sample, columns, given, form)
    dated = [k for k in columns if _holds_dates(sample.cells[k])]
    values = {k: _numbers(sample, k) for k in columns if k not in dated}
    runs = [k for k in values if values[k].count() and (given or _runs(table, k, values[k]))]
    # A named time says more than a row's number does.
    counts = {k: values[k].min() in (0, 1) and {*np.diff(values[k])} == {1} for k in runs}
    runs.sort(key=lambda k: (not table.is_called(k, f"{TIME}|{MAYBE_TIME}"), counts[k]))
    whole = {k: _dates(table, k, form) for k in dated}
    for k in runs:
        whole[k] = (_numbers if _unpacked(sample, k).dtype.kind == "f" else _unpacked)(table, k)
    parts = {k: times for k, times in whole.items() if k in dated or times.dtype.kind == "M"}
    values |= {k: times.loc[sample.cells.index] for k, times in parts.items()}
    if recipe := best_recipe(table, values):
        parts |= {k: _numbers(table, k) for k in recipe.values() if k not in parts}
        used = [*recipe.values()]
        stamps = assemble(recipe, parts) if len(used) > 1 else parts[used[0]]
        stamps = stamps if {"date", "year"} & {*recipe} else stamps - stamps[0]
        return _complete(pd.Series(stamps, table.cells.index, name="date"), table, used, whole)
    for k, times in whole.items():
        if k in dated:  # hours of the day, which may pass midnight; or minutes, which pass 59
            turn = 24 if times.max() <= 24 else 60
            times = (3600 * (times + turn * (times.diff() < -turn / 2).cumsum())).round(6)
        # A year beside each month, or an hour that only goes round, doesn't tell the rows apart.
        cycles = table.is_called(k, "month|day|hour|minute") and not values[k].is_unique
        if given or not (cycles or (values[k].diff() == 0).mean() > 0.4):
            return _complete(times.rename(table.name(k) or None), table, [k], whole)
    for k in sorted({*columns} - {*whole}):
        spelled = table.is_called(k, TIME) and re.search(r"\d\D+\d", str(table.cells[k].iloc[0]))
        if given or spelled:
            _complete(values[k], table, [k], whole)
    return None, [], [*whole]


def months_as_rows(table: Table) -> Table | None:
    """A table with a year and its twelve months in each row, as one with a month in each."""
    names = [str(part_number(table.label(k)) or table.label(k)).lstrip("0") for k in table.columns]
    orders = [[*map(str, np.roll(range(1, 13), early))] for early in range(12)]
    first = next((k for k in (1, 2, 3) if names[k : k + 12] in orders), None)
    # With no names, thirteen columns will do, or fourteen with the year's mean.
    if not first and (len(names) not in (13, 14) or table.name(1) or table.name(12)):
        return None
    years = table.numbers((first or 1) - 1)
    if not (years.between(1000, 2500) & (years % 1 == 0)).all() or not (first or years.is_unique):
        return None
    early = orders.index(names[first : first + 12]) if first else 0  # a water year ends in its own
    months = (12 * (years - 1970)).repeat(12) + np.tile(np.arange(12) - early, len(years))
    cells = table.cells.iloc[:, first or 1 :].to_numpy(object)[:, :12].ravel()
    long = pd.DataFrame({0: months.to_numpy().astype("M8[M]"), 1: cells}, months.index)
    return table._replace(cells=long, headers=[["the year and month", "the year-by-month table"]])


def refuse_time_across(table: Table) -> None:
    """Years or dates along the top are the names of columns, however much they look like a row."""
    for cells in [*table.headers[:1], [str(cell) for cell in table.cells.iloc[0]]]:
        times = [c for c in cells if re.fullmatch(r"(1[5-9]|20)\d\d(\.0)?", c) or DATE.fullmatch(c)]
        ordered = times == sorted(times) or DATE.fullmatch(times[0])
        if ordered and len(set(times)) > max(9, len(cells) / 2):
            raise ValueError(
                f"Time runs across the columns, from {times[0].removesuffix('.0')} on. Transpose "
                "the table, so that each row is a time, and choose the series with --column."
            )


def _by_format(table: Table, sample: Table, free: list[int], given: Any, form: str) -> Times:
    def read(rows: Table, columns: list[int]) -> Any:
        text = _joined(rows, columns)
        if text.str.isdigit().all():  # a number has lost its leading zeros
            text = text.str.zfill(len(pd.Timestamp("2000").strftime(form)))
        return pd.to_datetime(text, format=form, errors="coerce", utc="%z" in form).rename("date")

    neighbours = (free[k : k + count] for count in (1, 2, 3) for k in range(len(free)))
    used = given or next((each for each in neighbours if read(sample, each).count()), None)
    if not used:
        raise ValueError(f"No column fits the --date-format {form!r}; name one with --time.")
    return _complete(read(table, used), table, used, used)


def _joined(table: Table, columns: Sequence[int]) -> Any:
    first, *rest = (table.cells[k].astype("string").str.strip() for k in columns)
    return sum((" " + each for each in rest), first)


def _holds_dates(cells: "pd.Series[Any]") -> bool:
    found = [bool(DATE.fullmatch(str(cell).strip())) for cell in cells.dropna().iloc[:40]]
    return cells.dtype.kind in "mM" or 2 * sum(found) > len(found)


def _runs(table: Table, column: int, values: "pd.Series[float]") -> bool:
    """Whether numbers are plainly a time or an index: by name, as dates, or by even steps."""
    steps, steady = np.diff(values.dropna()), one_way(values.dropna().to_numpy())
    if table.is_called(column, TIME):
        return True
    if len(steps) < 2 or not np.isfinite(steps).all() or steady < min(0.9, 1 - 1 / len(steps)):
        return False
    if unpack(pd.Index(values.dropna())).dtype.kind == "M":
        return True
    if table.is_called(column, TIMELY):
        return bool(steps.any())
    if steady < 1 or np.mean(steps != 0) < 0.9 or not fit_grid(np.unique(values.dropna())).step:
        return False
    # A smooth trend also rises by nearly equal steps, but it is seldom the first column.
    slack, share = (0.05, 0.8) if column else (0.3, 0.6)
    return bool(np.mean(np.abs(steps / np.median(steps) - 1) < slack) > share)


def _dates(table: Table, column: int, order: str | None) -> "pd.Series[Any]":
    """A column of dates; or, in hours, of times of day."""
    cells = table.cells[column]
    for k in table.columns[column + 1 :][:2]:  # AM or PM, or the zone, may stand apart
        if re.fullmatch(r"[AP]M|[A-Z]{1,2}[SDE]T|[-+]\d\d:\d\d", str(table.cells[k].iloc[0])):
            joined = _joined(table, range(column, k + 1))
            cells = joined if DATE.fullmatch(str(joined.iloc[0])) else cells
    if cells.dtype.kind == "M":
        return cells
    times = parse_dates(cells.astype("string"), order)
    return times if times.dtype.kind == "M" else times / 3600


def _unpacked(table: Table, column: int) -> "pd.Series[Any]":
    numbers = _numbers(table, column)
    if table.is_called(column, "date") and numbers.dropna().between(2e4, 6e4).all():
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")  # as in Excel
    return pd.Series(unpack(pd.Index(numbers, copy=False)), numbers.index)


def _numbers(table: Table, column: int) -> "pd.Series[float]":
    """A column's numbers, which may be spelled as Jan, M01 or Q1."""
    cells = table.cells[column]
    if cells.dtype.kind == "O" and part_number(str(cells.iloc[0])):
        return cells.map({name: part_number(str(name)) for name in cells.unique()}).astype(float)
    return table.numbers(column)


def _complete(times: Any, table: Table, columns: list[int], timely: Any) -> Times:
    if times.hasnans:
        line = times.isna().idxmax()
        cells = " ".join(map(str, table.cells.loc[line, columns].dropna()))
        fault = f"has {cells[:40]!r}, which is not a time," if cells else "has no time"
        raise ValueError(
            f"Line {line} {fault} in {', '.join(map(table.label, columns))}. Mend that row, give "
            "the --date-format, or take the rows in file order with --time none."
        )
    return times, columns, [*timely]
