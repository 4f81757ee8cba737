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
    #: The upper-tail p-value.
    pvalue: float
    null_distribution: Floats = field(repr=False)


def summarize(statistic: float, replicates: Floats) -> StatisticTest:
    """Set a statistic among its replicates. If they can't tell values apart, Σ and p are NaN."""
    known = replicates[~np.isnan(replicates)]
    mean, std = (float(known.mean()), float(known.std())) if len(known) else (np.nan, np.nan)
    sigma = (statistic - mean) / std if std else np.nan  # equation 12
    above, pvalue = int(np.count_nonzero(known > statistic)), upper_pvalue(statistic, known)
    if np.all(known == statistic):
        sigma = pvalue = np.nan
    return StatisticTest(statistic, mean, std, sigma, above, pvalue, replicates)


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
        high = [str(name) for name, test in self.items() if test.pvalue <= 0.05]
        # A user's own statistic, such as an entropy, may show structure by being low.
        low = [str(name) for name, test in self.items() if test.pvalue > 0.99 and test.sigma < -3]
        subject, verb = join_words(high) or "No statistic", "are" if len(high) > 1 else "is"
        finding = f"{subject} {verb} higher than the null allows (p ≤ 0.05, each taken alone)"
        return f"{finding}{f'; far lower than it allows: {join_words(low)}' if low else ''}."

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
