"""From a table to a series in time order, its trials and its companions."""

import re
from typing import Any

import numpy as np
import pandas as pd

from lagspace.files.cells import GAPS, NUMBERISH
from lagspace.files.table import Table
from lagspace.files.times import TIMELY, find_times, months_as_rows, refuse_time_across

#: Values that files use for "missing". One that stands far from the rest must be named.
SENTINEL = re.compile(r"-?9{2,}(\.9+)?|-9\.9+|-32768|-?[\d.]+e\+[2-9]\d")
#: So many rows decide which columns tell the time.
SAMPLE = 500
Column = str | int
#: Stands for all the columns that hold values.
EVERY = "*"


def select(
    table: Table,
    wanted: list[Column | None],
    trial: Column | None,
    time: list[Column],
    missing: list[str],
    form: str | None,
) -> list[pd.DataFrame]:
    """The `wanted` columns of each trial, by time. None stands for the only one with values."""
    refuse_time_across(table)
    if wanted == [None] and trial is None and not time and (long := months_as_rows(table)):
        values = _values(long, 1, missing).to_frame(long.label(1))
        values.attrs = {"time": [long.label(0)], "notes": ["It was read as one monthly series."]}
        return [_in_order(values, long.cells[0].rename("date"))]
    chosen = {name: table.find(name) for name in [*wanted, trial] if name not in (None, EVERY)}
    free = [k for k in table.columns if k not in chosen.values()]
    given = None if not time else [table.find(name) for name in time if name != "none"]
    # An empty row has no time, so is no gap.
    filled = table.take(table.cells.notna().any(axis=1)) if table.cells[0].hasnans else table
    runs = [filled.cells.index] if trial is None else _trials(filled, chosen[trial])
    sample = table.take(max(runs, key=len)[:SAMPLE])
    stamps, used, spare = find_times(filled, sample, free, given, form)
    free = [k for k in free if k not in used]
    columns = [
        column
        for k in wanted
        for column in (
            [chosen[k]] if k in chosen else _value_columns(table, free, spare, k is None)
        )
    ]
    table = table if stamps is None and trial is None else filled
    frame = pd.concat([_values(table, k, missing).rename(table.label(k)) for k in columns], axis=1)
    frame.attrs = {"time": [table.label(k) for k in used], "notes": []}
    if trial is None:
        return [_in_order(frame, stamps)]
    runs = [run for run in runs if frame.iloc[:, 0].loc[run].count()]
    return [_in_order(frame.loc[run], None if stamps is None else stamps.loc[run]) for run in runs]


def _value_columns(table: Table, free: list[int], spare: list[int], one: bool) -> list[int]:
    def is_numeric(column: int) -> bool:
        cells = table.cells[column]
        cells = (cells.dropna() if cells.iloc[:50].hasnans else cells).iloc[:50]
        return sum(bool(NUMBERISH.fullmatch(str(cell).strip())) for cell in cells) > len(cells) / 5

    choices = [k for k in free if k not in spare and is_numeric(k)]
    # A steady rise beside the time is the series, if there is no other.
    choices = choices or [k for k in free if is_numeric(k) and not table.is_called(k, f"{TIMELY}|")]
    if len(choices) == 1 or (choices and not one):
        return choices
    cause = "" if choices else "Every column is empty, text, a time or an index. "
    listing = table.listing(choices or table.columns)
    raise ValueError(f"{cause}Choose the series with --column: {listing}.")


def _values(table: Table, column: int, missing: list[str]) -> "pd.Series[float]":
    cells, values, label = table.cells[column], table.numbers(column), table.label(column)
    unread = cells[~np.isfinite(values)].dropna().astype(str).str.strip()
    if len(bad := unread[~unread.isin([*GAPS, *missing])]):
        raise ValueError(
            f"Line {bad.index[0]}: {bad.iloc[0][:40]!r} in {label} is not a number. "
            "Mend it, or name the --decimal mark, or --missing if it marks a gap."
        )
    marks = pd.to_numeric(pd.Series(missing, dtype=str).str.replace(",", "."), errors="coerce")
    for mark in marks.dropna():
        values = values.mask(np.isclose(values, mark, rtol=3e-7, atol=0))  # a file may be float32
    if not values.count():
        raise ValueError(f"Every value in {label} is missing.")
    ends = () if "none" in missing else [f.reduce(values.to_numpy()) for f in (np.fmin, np.fmax)]
    suspects = [end for end in ends if end == -1 or SENTINEL.fullmatch(f"{end:.7g}")]
    for extreme in suspects:
        rest = values[~values.isin(suspects)].dropna()
        apart = (rest - extreme).abs().min() > 2 * rest.std()
        if extreme == -1:  # among amounts, which can't be negative
            apart = rest.min() >= 0 and rest.nunique() > 10 and (values == -1).sum() > 1
        if apart:
            raise ValueError(
                f"Line {(values == extreme).idxmax()}: {extreme:.7g} in {label} looks like a "
                f"mark for a missing value. If it is, add --missing={extreme:.7g}; if it is "
                "real, add --missing=none."
            )
    return values


def _trials(table: Table, column: int) -> list[pd.Index]:
    labels = table.cells[column]
    if labels.hasnans:
        raise ValueError(f"Line {labels.isna().idxmax()} has no trial in {table.label(column)}.")
    return [run.index for _, run in labels.groupby(labels, sort=False, observed=True)]


def _in_order(frame: pd.DataFrame, times: "pd.Series[Any] | None") -> pd.DataFrame:
    """The frame indexed by time, earliest first."""
    if times is None:
        return frame.reset_index(drop=True)
    remedy = "name separate runs with --trial, or keep the file's order with --time none."
    index = pd.Index(times, copy=False)
    if index.dtype.kind == "f" and np.abs(index).max() < 9e18 and (index == np.rint(index)).all():
        index = index.astype(np.int64)
    if not index.is_monotonic_increasing:
        if not (index.is_unique and (index.dtype.kind == "M" or index.is_monotonic_decreasing)):
            back = times < times.shift()
            where = f"Line {back.idxmax()}: time goes back to {times[back].iloc[0]}"
            raise ValueError(f"{where}. Sort the rows, {remedy}")
        frame.attrs["notes"].append("The rows were put in time order.")
        return frame.set_axis(index).sort_index()
    if not index.is_unique:
        again = times.duplicated()
        where = f"Line {again.idxmax()}: the time {times[again].iloc[0]} is repeated"
        raise ValueError(f"{where}. Remove one row, {remedy}")
    return frame.set_axis(index)
