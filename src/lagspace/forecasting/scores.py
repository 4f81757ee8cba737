"""What `backtest` returns."""

import math
from dataclasses import field
from itertools import cycle

import numpy as np
import pandas as pd

from lagspace.bootstrap.accuracy import diebold_mariano
from lagspace.results.axes import BLUE, GREEN, GREY, ORANGE, Axes, labelled, legend
from lagspace.results.result import Result, result
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import join_words

#: One forecast is said to beat another only with a p-value below this.
SIGNIFICANCE = 0.05
BASELINES = {"linear": "the linear AR", "last": "the last value", "mean": "the mean"}


@result
class Backtest(Result):
    """How forecasts fared. Mappings are by horizon, and are those of the `best` competitor."""

    rmse: dict[int, float]
    #: The share of values inside the `level` interval.
    coverage: dict[int, float]
    #: The paper's P(abs(error) < ε), with ε = mu standard deviations of the training part.
    hit_rate: dict[int, float]
    #: The RMSE of "linear" (an AR), "last" (the last value) and "mean", at the same origins.
    baselines: dict[str, dict[int, float]]
    #: For each baseline, Diebold and Mariano's p-value that the forecasts beat it; 1 if they lose.
    baseline_pvalues: dict[str, dict[int, float]]
    #: The RMSE of each competitor. A lone one is named "forecast".
    competitors: dict[str, dict[int, float]]
    #: The one with the least error over all the horizons, and its p-value against each other one.
    best: str
    pvalues: dict[str, float]
    #: `best`, if there are others and it beats them all at the 5% level; otherwise None.
    winner: str | None
    level: float
    mu: float
    #: The training part's length, and the number of origins after it.
    training: int
    n_origins: int
    #: How often no training point was near, and what was done then.
    empty: int
    fallback: str = field(repr=False)
    #: (origin, horizon): what was forecast, and what happened.
    forecasts: Floats = field(repr=False)
    observed: Floats = field(repr=False)
    #: The position of each origin's first forecast value.
    origins: Integers = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if self.winner:
            return (
                f"{self.winner} forecasts better than {join_words([*self.pvalues])} "
                f"(Diebold-Mariano p = {max(self.pvalues.values()):.2g})."
            )
        if self.pvalues:
            rival = max(self.pvalues, key=self.pvalues.__getitem__)
            return (
                f"No clear winner: {self.best} has the least error, but its lead over {rival} "
                f"could be chance (Diebold-Mariano p = {self.pvalues[rival]:.2g})."
            )
        rival = min(self.baselines, key=lambda name: self.baselines[name][1])
        clear = self.baseline_pvalues[rival][1] < SIGNIFICANCE
        return (
            f"One step ahead the error is {self.rmse[1]:.3g}, against "
            f"{self.baselines[rival][1]:.3g} for {BASELINES[rival]}, the best baseline: "
            f"{'a clear' if clear else 'no clear'} gain."
        )

    @property
    def details(self) -> list[str]:
        """How far the skill lasts, and what it was measured on."""
        unclear = [h for h, p in self.baseline_pvalues["mean"].items() if p >= SIGNIFICANCE]
        subject = f"The forecasts of {self.best}" if self.pvalues else "The forecasts"
        skill = f"{subject} beat the mean at every horizon, by Diebold and Mariano's test."
        if unclear:
            skill = f"{subject} are not clearly better than the mean at step {unclear[0]}."
        lines = [
            skill,
            f"Fitted on the first {self.training:,} points, then run from {self.n_origins:,} later "
            f"origins. coverage is of the {self.level:.0%} interval; hit_rate is the share within "
            f"{self.mu:g} standard deviations; the last columns are the others' errors.",
        ]
        if self.empty:
            lines.append(f"{self.fallback}: {self.empty:,}.")
        return lines

    def to_frame(self) -> pd.DataFrame:
        """A row for each horizon."""
        own = {"rmse": self.rmse, "coverage": self.coverage, "hit_rate": self.hit_rate}
        taken = {*own, *self.baselines}
        rivals = {f"{k} (given)" if k in taken else k: v for k, v in self.competitors.items()}
        columns = own | (rivals if self.pvalues else {}) | self.baselines
        return pd.DataFrame(columns).rename_axis("horizon")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The error by horizon, beside the baselines'."""
        ax = labelled(ax, "Error by horizon", "steps ahead", "root mean square error", whole_x=True)
        frame = self.to_frame()
        ax.plot(frame["rmse"], "o-", color=BLUE, markersize=4, label=self.best)
        for name, marker in zip(self.pvalues, cycle("sv^D"), strict=False):
            errors = pd.Series(self.competitors[name])
            ax.plot(errors, marker=marker, color="black", linewidth=1, markersize=4, label=name)
        for (name, label), color in zip(BASELINES.items(), (ORANGE, GREEN, GREY), strict=True):
            ax.plot(frame[name], ".--", color=color, label=label)
        ax.set_ylim(bottom=0)
        return legend(ax)


def advantage(errors: Floats, rivals: Floats, overlap: float) -> float:
    """Diebold and Mariano's p-value if `errors` are the smaller, and otherwise 1.

    Both are (origin, step), and each step counts equally. Forecasts up to `overlap` origins apart
    share values.
    """
    known = ~np.isnan(errors + rivals)
    squares = np.where(known, [errors, rivals], 0)[:, known.any(axis=1)] ** 2
    own, other = (squares / (squares.sum(axis=(0, 1)) + np.finfo(float).tiny)).sum(axis=2)
    if len(own) < 2 * overlap or (other - own).sum() < 1e-9:
        return 1.0
    return float(np.fmin(diebold_mariano(np.sqrt(own), np.sqrt(other), math.ceil(overlap)), 1))
