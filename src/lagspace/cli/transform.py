"""--log, --difference and --season: applied in that order, and undone in forecasts."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lagspace.forecasting.forecast import Forecast
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.types import Floats
from lagspace.series.calendar import places
from lagspace.series.inputs import align, as_recording


class Transform:
    """The series less what was already known of it: its last value and its season's mean."""

    def __init__(self, x: Any, options: Namespace) -> None:
        self.log, self.difference, self.season = options.log, options.difference, options.season
        self.original, self.recording = x, as_recording(x, name="The series")
        self.values = self._logged(self.recording.values)
        self.known = (
            np.append(np.nan, self.values[:-1]) if self.difference else np.zeros(len(self.values))
        )
        if self.season is not None:
            period = check_integer(
                "--season", self.season, least=2, most=max(2, len(self.values) // 2)
            )
            self.phases = np.zeros(len(self.values), np.intp)
            for trial, index in zip(self.recording.places, self.recording.indexes, strict=True):
                # Each trial starts its own cycle, and a pause counts at its full length.
                self.phases[trial] = places(index, len(trial)) % period
            rest = pd.Series(self.values - self.known)
            self.means = (
                rest.groupby(self.phases).mean().reindex(range(period)).fillna(0).to_numpy()
            )
            self.known = self.known + self.means[self.phases]

    def __str__(self) -> str:
        steps = ["took logs"] * self.log + ["differenced"] * self.difference
        steps += [f"removed the means of a {self.season}-step season"] * bool(self.season)
        return f"Then {', then '.join(steps)}." if steps else ""

    def scale(self, name: str) -> str:
        """What the series called `name` has become."""
        logged = f"log {name}" if self.log else name
        changed = f"the changes in {logged}" if self.difference else logged
        return changed + f", less its {self.season}-step season" * bool(self.season)

    def apply(self, series: Any) -> Any:
        """The series, or predictions of it, on the transformed scale."""
        if not str(self):
            return series
        values = self._logged(align(series, self.recording, "predictions")) - self.known
        pairs = zip(self.recording.places, self.recording.indexes, strict=True)
        trials = [pd.Series(values[trial], index) for trial, index in pairs]
        return trials if self.recording.listed else trials[0]

    def undo(self, forecast: Forecast) -> Forecast:
        """A forecast on the series' own scale. After logs, its centre is a median."""
        paths = np.column_stack([forecast.mean, forecast.outcomes])
        if self.season:
            paths += self.means[
                (self.phases[-1] + 1 + np.arange(len(paths))) % self.season, np.newaxis
            ]
        if self.difference:
            paths = self.values[-1] + paths.cumsum(axis=0)
        if self.log:
            paths = np.exp(paths)
        last = self.original[-1] if self.recording.listed else self.original
        history = pd.Series(last.to_numpy()[-len(forecast.history) :], forecast.history.index)
        return replace(
            forecast, mean=0 * forecast.mean + paths[:, 0], outcomes=paths[:, 1:], history=history
        )

    def _logged(self, values: Floats) -> Floats:
        if self.log and np.nanmin(values) <= 0:
            raise ValueError(f"--log needs values above 0, but the least is {np.nanmin(values):g}.")
        return np.log(values) if self.log else values
