"""What `Forecaster.forecast` returns."""

import math
from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from lagspace.forecasting.outlook import central
from lagspace.results.axes import BLUE, Axes, date_ticks, labelled, legend
from lagspace.results.result import Result, result
from lagspace.runtime.arguments import check_positive
from lagspace.runtime.types import Floats


@result
class Forecast(Result):
    """The next values, with their uncertainty."""

    #: An array of length `horizon`; a Series, if the history's pandas index can be continued.
    mean: Any
    #: By horizon, how it was forecast.
    recipes: dict[int, str]
    #: How often no training point was near, and what was done then.
    empty: int
    fallback: str = field(repr=False)
    #: How many values were lone and far beyond all others, and were treated as gaps.
    wild: int
    #: How many of the last values were missing, and were bridged by a straight line.
    bridged: int
    #: The training values that were used, and those that `max_rows` chose them from.
    rows: int
    available_rows: int
    #: (horizon, draw): equally likely paths.
    outcomes: Floats = field(repr=False)
    #: The end of the history.
    history: "pd.Series[float]" = field(repr=False)

    def interval(self, level: float = 0.9) -> tuple[Any, Any]:
        """The central interval of each step.

        Parameters
        ----------
        level : float
            The chance that it holds the value.

        Returns
        -------
        low, high
            Its ends, each like `mean`.
        """
        low, high = central(self.outcomes, check_positive("level", level, below=1))
        if isinstance(self.mean, pd.Series):
            return pd.Series(low, self.mean.index, name="low"), pd.Series(
                high, self.mean.index, name="high"
            )
        return low, high

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        mean, low, high = self._display().iloc[0]
        return f"The next value is forecast at {mean} (90% interval {low} to {high})."

    @property
    def details(self) -> list[str]:
        """How the first and last horizons were forecast."""
        last = len(self.recipes)
        lines = [f"Step {step}: {self.recipes[step]}." for step in dict.fromkeys([1, last])]
        if self.empty:
            lines.append(f"{self.fallback}: {self.empty:,}.")
        if self.wild:
            lines.append(f"Lone values far beyond all others, treated as gaps: {self.wild}.")
        if self.bridged:
            lines.append(f"Recent gaps bridged by a straight line: {self.bridged}.")
        capped = f" of {self.available_rows:,} (max_rows)" * (self.rows < self.available_rows)
        return [*lines, f"Trained on {self.rows:,} values{capped}."]

    def to_frame(self, level: float = 0.9) -> pd.DataFrame:
        """The mean and an interval, by step or by the continued index."""
        low, high = self.interval(level)
        frame = pd.DataFrame({"mean": self.mean, "low": low, "high": high})
        if isinstance(self.mean, pd.Series):
            return frame
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="step"))

    def _display(self) -> pd.DataFrame:
        """The table, with enough digits to tell the ends of the narrowest interval apart."""
        frame = self.to_frame()
        size, width = np.abs(frame.to_numpy()).max(), (frame["high"] - frame["low"]).min()
        if not 1e-12 * size < width < size / 50:
            return super()._display()
        decimals = max(0, 1 - math.floor(math.log10(width)))
        return frame.map(lambda value: f"{value:,.{decimals}f}")

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, with the 90% interval and the times."""
        frame = self.to_frame()
        ends = {end: frame[end].tolist() for end in ("low", "high")}
        return super().to_dict() | ends | {"times": frame.index.astype(str).tolist()}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The end of the history, and a fan of 50% and 90% intervals."""
        before: Any = self.history.index
        dated = isinstance(self.mean, pd.Series)
        ahead: Any = self.mean.index if dated else before[-1] + 1 + np.arange(len(self.mean))
        if isinstance(before, pd.PeriodIndex):
            before, ahead = before.to_timestamp(), ahead.to_timestamp()
        ax = labelled(ax, "Forecast", str(before.name or "time"), "value")
        ax.plot(before, self.history.to_numpy(), color="black", linewidth=1, label="observed")
        # The fan opens from the last value, so that even one step has an area.
        times, last = before[-1:].append(pd.Index(ahead)), self.history.iloc[-1]
        for level, alpha in (0.9, 0.2), (0.5, 0.35):
            low, high = (np.append(last, end) for end in self.interval(level))
            ax.fill_between(
                times, low, high, color=BLUE, alpha=alpha, linewidth=0, label=f"{level:.0%}"
            )
        ax.plot(times, np.append(last, self.mean), color=BLUE, label="forecast")
        return legend(date_ticks(ax, before))
