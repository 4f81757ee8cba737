"""What `significance` returns, printed like Manuca & Savit's Tables I-III."""

from dataclasses import field

import numpy as np
import pandas as pd

from lagspace.bootstrap.nulls import NULLS
from lagspace.bootstrap.resample import upper_pvalue
from lagspace.results.axes import GREY, ORANGE, Axes, labelled, legend
from lagspace.results.result import Keyed, result
from lagspace.runtime.types import Floats
from lagspace.series.lags import join_words

ALTERNATIVES = "greater", "less", "two-sided"


@result
class StatisticTest:
    """One statistic against its replicates."""

    statistic: float
    null_mean: float
    null_std: float
    #: The paper's Σ, (statistic - null_mean) / null_std.
    sigma: float
    #: The number of replicates above the statistic.
    v: int
    pvalue: float
    #: The side that the p-value is for.
    alternative: str
    null_distribution: Floats = field(repr=False)


def summarize(statistic: float, replicates: Floats, alternative: str) -> StatisticTest:
    """Set a statistic among its replicates. If they can't tell values apart, Σ and p are NaN."""
    known = replicates[~np.isnan(replicates)]
    mean, std = (float(known.mean()), float(known.std())) if len(known) else (np.nan, np.nan)
    sigma = (statistic - mean) / std if std else np.nan  # equation 12
    above = int(np.count_nonzero(known > statistic))
    high, low = upper_pvalue(statistic, known), upper_pvalue(-statistic, -known)
    pvalue = {"greater": high, "less": low, "two-sided": min(2 * min(high, low), 1.0)}[alternative]
    if np.all(known == statistic):
        sigma = pvalue = np.nan
    return StatisticTest(statistic, mean, std, sigma, above, pvalue, alternative, replicates)


@result
class Significance(Keyed[str, StatisticTest]):
    """Statistics against a null, as a mapping from their names to :class:`StatisticTest`."""

    tests: dict[str, StatisticTest]
    null: str
    model: str | None
    #: Whether the model was fitted again to each replicate.
    refitted: bool
    n_resamples: int
    #: How many replicates diverged and were drawn again.
    redrawn: int
    #: The step that the data was rounded to and dithered by, or 0.
    dither: float
    rows: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if all(np.isnan(test.pvalue) for test in self.tests.values()):
            return "The data can't decide any of these statistics."
        beyond: dict[str, list[str]] = {"higher": [], "lower": []}
        for name, test in self.items():
            if test.pvalue <= 0.05:
                beyond["higher" if 2 * test.v < self.n_resamples else "lower"].append(str(name))
        findings = [
            f"{join_words(names)} {'are' if len(names) > 1 else 'is'} {side}"
            for side, names in beyond.items()
            if names
        ]
        sides = {test.alternative for test in self.values()}
        tested = " or ".join(
            side for side, other in [("higher", "less"), ("lower", "greater")] if sides != {other}
        )
        finding = ", and ".join(findings) or f"No statistic is {tested}"
        return f"{finding} than the null allows (p ≤ 0.05, each taken alone)."

    @property
    def details(self) -> list[str]:
        """The null, and how the replicates were made."""
        lines = [
            f"Null: {NULLS[self.null].hypothesis}; "
            f"{self.n_resamples:,} replicates, {self.rows:,} rows."
        ]
        if self.model:
            fate = "refitted on each replicate" if self.refitted else "not refitted"
            lines.append(f"Model: {self.model}, {fate}.")
        if self.redrawn:
            lines.append(f"{self.redrawn:,} replicates diverged and were drawn again.")
        if self.dither:
            lines.append(f"The data is rounded to {self.dither:.3g}, so it was dithered first.")
        return lines

    def to_frame(self) -> pd.DataFrame:
        """A row for each statistic."""
        frame = pd.DataFrame(map(vars, self.values()), pd.Index(list(self), name="name"))
        return frame.drop(columns="null_distribution")

    def _display(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                name: {
                    "statistic S": f"{test.statistic:.4f}",
                    "replicates' mean": f"{test.null_mean:.4f}",
                    "replicates' sd": f"{test.null_std:.4f}",
                    "significance Σ": f"{test.sigma:.2f}",
                    "v": "nan" if np.isnan(test.pvalue) else f"{test.v}/{self.n_resamples}",
                    "p": f"{test.pvalue:.3g}",
                }
                for name, test in self.items()
            }
        )

    def plot(self, ax: Axes | None = None, *, name: str | None = None) -> Axes:
        """One statistic against its replicates; by default, the one with the lowest p-value."""
        name = name or min(self, key=lambda key: np.nan_to_num(self[key].pvalue, nan=2))
        test = self[name]
        title = f"{name}: Σ = {test.sigma:.2f}, p = {test.pvalue:.3g}"
        ax = labelled(ax, title, name, "replicates")
        known = test.null_distribution[~np.isnan(test.null_distribution)]
        ax.hist(known, bins=40, color=GREY, alpha=0.6, label=f"{self.null} null")
        ax.axvline(test.statistic, color=ORANGE, linewidth=2, label="the data")
        return legend(ax)
