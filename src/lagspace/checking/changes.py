"""What `stationarity` returns."""

from dataclasses import field
from typing import Any

import pandas as pd

from lagspace.results.axes import BLUE, ORANGE, Axes, date_ticks, labelled, legend
from lagspace.results.result import Result, result
from lagspace.series.lags import join_words


@result
class Stationarity(Result):
    """Whether a series' level, spread or dynamics change, and when."""

    #: For the whole question.
    pvalue: float
    rejected: bool
    #: The label, or else the position, at which each change starts, in time order. With trials,
    #: each is (trial, label).
    changes: list[Any]
    #: For each change: "level", "dynamics" or "spread".
    kinds: list[str]
    #: What drifts steadily rather than changes at one time: "level", "spread", both or neither.
    trends: list[str]
    #: By kind, on the whole series, allowing for all three. One change may show in several.
    pvalues: dict[str, float]
    #: Whether the series moves so slowly, for its length, that it may be a random walk.
    wanders: bool
    #: The model whose residuals were tested.
    name: str
    level: float
    n_resamples: int
    rows: int
    #: The series, and the position in it of each change.
    series: "pd.Series[float]" = field(repr=False)
    positions: list[int] = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if self.rejected:
            found = [f"its {kind} has a trend" for kind in self.trends] + [
                f"its {kind} change{'s' * (kind != 'dynamics')} at {when(label)}"
                for kind, label in zip(self.kinds, self.changes, strict=True)
            ]
            found = (
                found if len(found) < 5 else [*found[:3], f"it changes {len(found) - 3} more times"]
            )
            return f"The series is not stationary: {join_words(found)} (p = {self.pvalue:.2g})."
        if self.wanders:
            return (
                f"No change stands out (p = {self.pvalue:.2g}), but the series wanders too slowly "
                "to be called stationary at this length: it may be a random walk."
            )
        return (
            f"No evidence, at this length ({self.rows:,} rows), that the level, the spread or the "
            f"dynamics change (p = {self.pvalue:.2g})."
        )

    @property
    def details(self) -> list[str]:
        """What to do next, and how the test was made."""
        lines = ["Analyse the parts between the changes apart."] * bool(self.changes)
        drifting = "level" in self.trends or (self.wanders and not self.rejected)
        lines += ["Analyse the differences, or remove the trend."] * drifting
        return [
            *lines,
            f"The spread and the dynamics are those of the residuals of {self.name}; "
            f"{self.n_resamples:,} replicates. Volatility that comes and goes is not a change.",
        ]

    def to_frame(self) -> pd.DataFrame:
        """The p-value of each kind of change."""
        return pd.DataFrame({"pvalue": self.pvalues}).rename_axis("kind")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The series, with a line at each change."""
        times: Any = self.series.index
        times = times.to_timestamp() if isinstance(times, pd.PeriodIndex) else times
        ax = labelled(ax, "Changes in the series", str(times.name or "time"), "value")
        ax.plot(times, self.series.to_numpy(), color=BLUE, linewidth=0.6, label="series")
        for kind, style in ("level", "-"), ("dynamics", "--"), ("spread", ":"):
            places = [k for k, each in zip(self.positions, self.kinds, strict=True) if each == kind]
            for count, place in enumerate(places):
                ax.axvline(times[place], color=ORANGE, linestyle=style, label=kind * (not count))
        return legend(date_ticks(ax, times))


def when(label: Any) -> str:
    """A time's label, as it is said."""
    if isinstance(label, tuple):
        return f"{when(label[1])} in trial {label[0]}"
    return str(label).removesuffix(" 00:00:00")
