"""What a command read, in words and as JSON."""

from argparse import Namespace
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lagspace.files.reader import read
from lagspace.series.calendar import find_calendar, places

OPTIONS = "time", "trial", "header", "separator", "decimal", "dates", "date_format", "sheet"


class Data:
    """A frame for each trial: the series, then its companions."""

    def __init__(self, options: Namespace, companions: Sequence[str] = ()) -> None:
        missing = [mark or "--" for mark in options.missing]  # argparse swallows that mark
        given = {name: getattr(options, name) for name in OPTIONS}
        series = (options.column or ["*"]) if options.command == "links" else [options.column]
        found = read(options.file, [*series, *companions], missing=missing, **given)
        self.trials: list[pd.DataFrame] = [found] if options.trial is None else found
        self.name, *self.companions = map(str, self.trials[0].columns)

    def column(self, position: int) -> Any:
        """The series, or a companion, as the library takes it: up to the series' last value."""
        ends = [np.flatnonzero(trial.iloc[:, 0].notna())[-1] + 1 for trial in self.trials]
        series = [trial.iloc[:end, position] for trial, end in zip(self.trials, ends, strict=True)]
        return series if len(series) > 1 else series[0]

    def future(self, names: Collection[str]) -> dict[str, Any]:
        """What the file holds of some companions, in rows after the series' last value."""
        last = self.trials[-1]
        rest = last.iloc[np.flatnonzero(last.iloc[:, 0].notna())[-1] + 1 :, 1:]
        columns = zip(self.companions, (column for _, column in rest.items()), strict=True)
        return {name: each for name, each in columns if name in names and each.notna().any()}

    def summary(self) -> dict[str, Any]:
        """The column, the rows, the gaps, the range and the time."""
        values = np.concatenate([trial.iloc[:, 0].to_numpy() for trial in self.trials])
        span = sum(places(each.index, len(each))[-1] + 1 for each in self.trials)
        return {
            "column": self.name,
            "rows": len(values),
            "gaps": int(span - np.count_nonzero(~np.isnan(values))),
            "trials": len(self.trials),
            "minimum": float(np.nanmin(values)),
            "maximum": float(np.nanmax(values)),
            "time": self.trials[0].attrs["time"],
            "notes": [*{note: 0 for trial in self.trials for note in trial.attrs["notes"]}],
        }

    def __str__(self) -> str:
        facts, index = self.summary(), max(self.trials, key=len).index
        trials = f" in {len(self.trials)} trials" * (len(self.trials) > 1)
        gaps = f"{facts['gaps']:,} gap{'s' * (facts['gaps'] != 1)}"
        extent = f"values from {facts['minimum']:g} to {facts['maximum']:g}"
        time = "The rows were taken in file order."
        if facts["time"] and len(index) > 1:
            step, (first, last) = find_calendar(index).step, index[[0, -1]].astype(str)
            pace = f"in steps of {step}" if step else "as consecutive events with no fixed step"
            time = f"Time is from {', '.join(facts['time'])}: {first} to {last}, {pace}."
        line = f"Read {self.name}: {facts['rows']:,} rows{trials}, {gaps}, {extent}. {time}"
        return "".join(filter(str.isprintable, " ".join([line, *facts["notes"]])))
