"""What `lyapunov` returns, and the divergence of neighbours that it shows as evidence."""

from dataclasses import field

import numpy as np
import pandas as pd

from lagspace.neighbors.nearest import Nearest
from lagspace.results.axes import BLUE, ORANGE, Axes, labelled, legend
from lagspace.results.result import Result, result
from lagspace.runtime.types import LagLike
from lagspace.series.lags import describe_lags
from lagspace.series.recording import LagTable, Recording
from lagspace.series.splits import evenly

PAIRS = 400


@result
class Lyapunov(Result):
    """The largest Lyapunov exponent, in nats a sample."""

    exponent: float
    #: (low, high), with confidence 1 - `level`.
    interval: tuple[float, float]
    #: Whether the interval is above zero, and the series is more than a trend.
    chaotic: bool
    level: float
    #: The model that was given, or None.
    model: str | None
    lags: list[LagLike]
    #: The Gaussian process's held-out error in standard deviations; 0 if none was needed.
    fit_error: float
    #: The steps that the exponent is a mean of, and the samples in each.
    rows: int
    delay: int
    theiler: int
    #: By samples ahead: the mean log distance between values that had the nearest pasts.
    divergence: dict[int, float] = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if np.isinf(self.exponent):
            return f"Not chaotic: {self.model} reads no lag of x, so it forgets an error at once."
        low, high = self.interval
        verdict = "No evidence of chaos"
        if low > 0:
            verdict = "Chaotic" if self.chaotic else "A trend, not chaos"
        return (
            f"{verdict}: the largest Lyapunov exponent is {self.exponent:.3g} nats a sample "
            f"({low:.3g} to {high:.3g})."
        )

    @property
    def details(self) -> list[str]:
        """What the exponent means, and what it rests on."""
        lines = []
        if self.chaotic:
            lines.append(f"A small error doubles in {np.log(2) / self.exponent:.3g} samples.")
        source = f"{self.model}, taken as true"
        if self.model is not None and self.fit_error:
            source = f"a Gaussian process that mimics {self.model}"
        if self.model is None:
            source = (
                f"a Gaussian process on {describe_lags(self.lags)}, whose held-out error is "
                f"{self.fit_error:.2g} of the standard deviation"
            )
        return [
            *lines,
            f"It is from the slopes of {source}, over {self.rows:,} steps of {self.delay}. The "
            f"interval has {100 * (1 - self.level):g}% confidence.",
        ]

    def to_frame(self) -> pd.DataFrame:
        """The divergence of neighbours, by samples ahead."""
        return self._tabulate("ahead", "divergence")

    def _display(self) -> pd.DataFrame:
        return pd.DataFrame()

    def plot(self, ax: Axes | None = None) -> Axes:
        """The divergence of neighbours. In chaos it climbs at the exponent's slope, then levels."""
        ax = labelled(ax, "Divergence of neighbours", "samples ahead", "mean log distance")
        curve = self.to_frame()["divergence"].dropna()
        ax.plot(curve, "o-", color=BLUE, markersize=3, label="nearest neighbours")
        if len(curve) and np.isfinite(self.exponent):
            ax.set(xlim=ax.get_xlim(), ylim=(curve.min() - 0.5, curve.max() + 0.5))
            halfway = (curve >= (curve.min() + curve.max()) / 2).idxmax()
            line = curve[halfway] + self.exponent * (curve.index - halfway)
            ax.plot(curve.index, line, "--", color=ORANGE, label=f"slope {self.exponent:.3g}")
        return legend(ax)


def divergence(
    recording: Recording, table: LagTable, step: int, exponent: float, theiler: int
) -> dict[int, float]:
    """Rosenstein's curve, from some of a table's rows, given the exponent in nats a step."""
    # Long enough for an error to grow by e⁸, which takes most neighbours across the attractor.
    count = int(np.clip(8 / max(exponent, 1e-9), 20, 150))
    points, rows = table.past / np.where(table.scales, table.scales, 1), len(table.times)
    asked = evenly(rows, PAIRS)
    found = Nearest(points, table.clock, slack=1).query(
        points[asked], 1, table.clock[asked], theiler
    )
    starts = table.times[[asked, found[1][:, 0]]][..., np.newaxis]
    ahead = step * np.arange(count)
    first, second = recording.later(starts, ahead)
    apart = np.abs(first - second)
    logs = pd.DataFrame(np.log(np.where(apart > 0, apart, np.nan)))
    return dict(zip(ahead.tolist(), logs.mean().tolist(), strict=True))


def neighbors_part(curve: dict[int, float], exponent: float) -> bool:
    """Whether neighbours' distance doubles, or gains a tenth of what a weak exponent predicts."""
    logs = pd.Series(curve).dropna()
    least = min(np.log(2), exponent * len(logs) / 10)
    return len(logs) > 1 and bool(logs.iloc[len(logs) // 2 :].median() - logs.iloc[0] > least)
