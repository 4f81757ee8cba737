"""The one reader: from a file and the user's options to a series, its trials and its companions."""

import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lagspace.cli.cells import GAPS, NUMBERISH
from lagspace.cli.table import Table, first_line, read_table
from lagspace.cli.times import SAMPLE, find_times, is_month_table, rolls_over, tells_time
from lagspace.series.calendar import places, places_on, regular

#: Values that files use for "missing". One that stands far from the rest must be named.
SENTINEL = re.compile(r"-?9{2,}(\.9+)?|-9\.9+|-32768|-?[\d.]+e\+[2-9]\d")
SUMMARY = re.compile(r"(?i)(grand )?(total|sum|mean|average|median|summe|mittelwert):?")


@dataclass(frozen=True)
class Data:
    """What was read."""

    name: str
    #: A frame for each trial, in time order: the series in column 0, then its companions.
    trials: list[pd.DataFrame]
    companions: list[str]
    notes: list[str]
    rows: int

    def column(self, position: int) -> Any:
        """The series, or a companion, as the library takes it: up to the series' last value."""
        ends = [np.flatnonzero(trial[0].notna())[-1] + 1 for trial in self.trials]
        series = [trial[position].iloc[:end] for trial, end in zip(self.trials, ends, strict=True)]
        return series if len(series) > 1 else series[0]

    def summary(self) -> dict[str, Any]:
        """The column, the rows, the gaps and the range."""
        values = np.concatenate([trial[0].to_numpy() for trial in self.trials])
        span = sum(
            int(places(trial.index, len(trial), shorten=False)[-1]) + 1 for trial in self.trials
        )
        return {
            "column": self.name,
            "rows": self.rows,
            "gaps": span - int(np.count_nonzero(~np.isnan(values))),
            "trials": len(self.trials),
            "minimum": float(np.nanmin(values)),
            "maximum": float(np.nanmax(values)),
            "notes": self.notes,
        }

    def __str__(self) -> str:
        facts = self.summary()
        trials = f" in {len(self.trials)} trials" * (len(self.trials) > 1)
        gaps = f"{facts['gaps']:,} gap{'s' * (facts['gaps'] != 1)}"
        name = "".join(filter(str.isprintable, self.name))
        extent = f"values from {facts['minimum']:g} to {facts['maximum']:g}"
        line = f"Read {name}: {facts['rows']:,} rows{trials}, {gaps}, {extent}."
        return " ".join([line, *self.notes])


def read_data(options: Namespace, companions: Sequence[str] = ()) -> Data:
    """Read the series that the options name, and the `companions` columns beside it."""
    table = read_table(options.file, options.separator, options.decimal, options.sheet)
    _refuse_summaries(table)
    missing = [mark or "--" for mark in options.missing]  # argparse swallows that mark
    if options.column is None and is_month_table(table):
        return _from_month_table(table, missing)
    others = [table.find(name) for name in companions]
    trial = [] if options.trial is None else [table.find(options.trial)]
    chosen = [] if options.column is None else [table.find(options.column)]
    free = [k for k in range(len(table.names)) if k not in (*chosen, *others, *trial)]
    clocks = [k for k in free if tells_time(table, k)]
    column = chosen[0] if chosen else _only_value_column(table, free, clocks)
    clocks = [k for k in clocks if k != column]
    if clocks or trial:  # an empty row has no time, so it is not a gap
        table = replace(table, cells=table.cells.dropna(how="all"))

    frame = pd.DataFrame({n: _values(table, k, missing) for n, k in enumerate([column, *others])})
    times = find_times(table, clocks, options.dates)
    notes: dict[str, None] = {}
    trials = []
    for part in _split(frame, table, trial):
        own_times = times.loc[part.index] if trial and times is not None else times
        ordered = _in_time_order(part, own_times, notes)
        if ordered[0].count():
            trials.append(ordered)
    if not trials:
        raise ValueError(f"Every value in {table.label(column)} is missing.")
    return Data(table.label(column), trials, [table.label(k) for k in others], [*notes], len(frame))


def _only_value_column(table: Table, free: list[int], clocks: list[int]) -> int:
    def is_numeric(column: int) -> bool:
        cells = table.cells[column].dropna().iloc[:SAMPLE]
        return sum(bool(NUMBERISH.fullmatch(str(cell).strip())) for cell in cells) > len(cells) / 5

    choices = [column for column in free if column not in clocks and is_numeric(column)]
    if len(choices) == 1:
        return choices[0]
    if choices:
        raise ValueError(f"Choose the series with --column: {table.listing(choices)}.")
    raise ValueError(
        "Every column is empty, text, a time or an index. "
        f"To use one anyway, name it with --column: {table.listing(free)}."
    )


def _values(table: Table, column: int, missing: Sequence[str]) -> "pd.Series[float]":
    cells, values = table.cells[column], table.numbers(column)
    unread = cells[values.isna() & cells.notna()].astype(str).str.strip()
    bad = pd.concat([unread[~unread.isin([*GAPS, *missing])], cells[np.isinf(values)].astype(str)])
    if len(bad):
        raise ValueError(
            f"Line {bad.index[0]}: {bad.iloc[0][:40]!r} in {table.label(column)} is not a number. "
            "Mend it, or name it with --missing if it marks a gap."
        )
    named = pd.to_numeric(pd.Series(missing, dtype=str).str.replace(",", "."), errors="coerce")
    for mark in named.dropna():
        values = values.mask(np.isclose(values, mark, rtol=3e-7, atol=0))  # a file may be float32
    if "none" not in missing:
        _refuse_sentinels(values, table.label(column))
    return values


def _refuse_sentinels(values: "pd.Series[float]", label: str) -> None:
    suspects = [
        v
        for v in (np.fmin.reduce(values.to_numpy()), np.fmax.reduce(values.to_numpy()))
        if v == -1 or SENTINEL.fullmatch(f"{v:.7g}")
    ]
    for extreme in suspects:
        rest = values[~values.isin(suspects)].dropna()
        apart = (rest - extreme).abs().min() > 2 * rest.std()
        if extreme == -1:  # among amounts, which can't be negative
            apart = rest.min() >= 0 and rest.nunique() > 10 and (values == -1).sum() > 1
        if apart:
            raise ValueError(
                f"Line {first_line(values == extreme)}: {extreme:.7g} in {label} looks like a mark "
                f"for a missing value. If it is, add --missing={extreme:.7g}; if it is real, add "
                "--missing=none."
            )


def _refuse_summaries(table: Table) -> None:
    for line, cells in table.cells.tail(5).iterrows():
        if words := [cell for cell in cells if isinstance(cell, str) and SUMMARY.fullmatch(cell)]:
            raise ValueError(f"Line {line} has {words[0]!r}, so is no observation. Remove it.")


def _split(frame: pd.DataFrame, table: Table, trial: list[int]) -> list[pd.DataFrame]:
    if not trial:
        return [frame]
    labels = table.cells[trial[0]]
    if labels.isna().any():
        raise ValueError(
            f"Line {first_line(labels.isna())} has no trial in {table.label(trial[0])}."
        )
    return [part for _, part in frame.groupby(labels, sort=False)]


def _in_time_order(
    frame: pd.DataFrame, times: "pd.Series[Any] | None", notes: dict[str, None]
) -> pd.DataFrame:
    """The frame indexed by time, earliest first, with a row of NaN for each missing number."""
    if times is None:
        return frame.reset_index(drop=True)
    dated = times.dtype.kind == "M"
    if not times.is_monotonic_increasing:
        if not (times.is_unique and (dated or times.is_monotonic_decreasing)):
            line = first_line(times < times.shift())
            raise ValueError(
                f"Line {line}: time goes back to {times.loc[line]}. "
                "Sort the rows, or name separate runs with --trial COLUMN."
            )
        times = times.iloc[::-1].sort_values(kind="stable")
        frame = frame.loc[times.index]
        notes["The rows were put in time order."] = None
    repeated = times == times.shift()
    if repeated.any() and not dated and repeated.mean() > 0.4:  # a year beside each month
        return frame.reset_index(drop=True)
    if repeated.any():
        line = first_line(repeated)
        raise ValueError(
            f"Line {line}: the time {times.loc[line]} is repeated. "
            "Remove one row, or name separate runs with --trial COLUMN."
        )
    if dated:
        return frame.set_axis(pd.Index(times))
    return _with_missing_rows(frame, times)


def _with_missing_rows(frame: pd.DataFrame, times: "pd.Series[float]") -> pd.DataFrame:
    labels: Any = times.to_numpy()
    grid = regular(labels) if len(labels) > 2 else None
    if grid and grid.steps.max() > 1 and not rolls_over(times, grid.steps):
        spots = places_on(grid, len(frame), max(10 * len(frame), 10**6))
        labels = np.interp(np.arange(spots[-1] + 1), spots, labels)
        frame = frame.set_axis(spots).reindex(range(len(labels)))
    whole = labels.clip(-1e18, 1e18).astype(np.int64)
    return frame.set_axis(
        pd.Index(whole if (whole == labels).all() else labels, name=times.name or None)
    )


def _from_month_table(table: Table, missing: Sequence[str]) -> Data:
    years = table.numbers(0).astype(int)
    if not years.is_unique:
        raise ValueError(
            f"Line {first_line(years.duplicated())}: a year is repeated in the year-by-month table."
        )
    values = np.column_stack([_values(table, month, missing) for month in range(1, 13)])
    months = (12 * (years.to_numpy()[:, np.newaxis] - 1970) + np.arange(12)).ravel()
    index = pd.DatetimeIndex(months.astype("datetime64[M]").astype("datetime64[s]"), name="date")
    series = pd.Series(values.ravel(), index).sort_index()
    if not series.count():
        raise ValueError("Every value in the year-by-month table is missing.")
    return Data(
        "the year-by-month table",
        [series.to_frame(0)],
        [],
        ["It was read as one monthly series."],
        len(series),
    )
