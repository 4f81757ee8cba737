"""What `check` and `compare` return."""

from dataclasses import field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lagspace.checking import plots, wording
from lagspace.checking.patterns import Pattern
from lagspace.models.model import Model
from lagspace.results.result import Keyed, Result, number, result
from lagspace.runtime.types import Floats, Lag
from lagspace.series.lags import describe_lags, join_words, lag_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result
class Interaction:
    """Two lags that predict the residual together, though neither does alone."""

    lags: tuple[Lag, Lag]
    pvalue: float
    #: The share of the residual variance that they explain.
    effect: float


@result
class Verdict:
    """The answer to one of the two questions."""

    #: For the whole question, allowing for every lag and radius tried.
    pvalue: float
    rejected: bool
    #: The lags that are flagged, in the order tested. A driver's is ("name", k).
    lags: list[Lag]
    #: By lag: the statistic in standard deviations of its replicates, and its adjusted p-value.
    evidence: dict[Lag, float]
    pvalues: dict[Lag, float]
    #: By lag: for the mean, the share of the residual variance that the lag explains; for
    #: dependence, the ratio of the largest typical error to the smallest along the lag.
    effect: dict[Lag, float]
    #: The evidence that the strongest lag must pass.
    threshold: float
    rows: int
    interactions: list[Interaction] = field(default_factory=list)
    #: A wrong offset or slope, a trend or a season.
    patterns: list[Pattern] = field(default_factory=list)


@result
class Check(Result):
    """Whether a model misses something, and at which lags."""

    #: Could a better model predict the value?
    mean: Verdict
    #: Is the residual anything but independent noise?
    dependence: Verdict
    name: str
    #: The fitted model, or None if only its predictions were given.
    model: Model | None
    #: Whether the model was fitted again to each replicate.
    refitted: bool
    #: Whether the residuals are only round-off, which leaves nothing to test.
    exact: bool
    #: The lags that were tested.
    lags: tuple[Lag, ...]
    level: float
    n_resamples: int
    #: The rows that were used, and that `max_rows` chose them from.
    rows: int
    available_rows: int
    #: The root mean square one-step error; leave-one-out for a refitted model.
    rmse: float
    #: The step that the data was rounded to and dithered by, or 0.
    dither: float
    #: How many lone wild values were treated as gaps.
    outliers: int
    #: The lags at which ξ could not be tested.
    without_xi: list[Lag]
    #: What dominates the series itself: "a trend", "a cycle", both or neither.
    features: list[str]
    remarks: list[str] = field(repr=False)
    residuals: Floats = field(repr=False)
    #: The tested lags beside the residuals, (row, lag).
    past: Floats = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        return wording.conclusion(self)

    @property
    def details(self) -> list[str]:
        """What is wrong, what to try next, and how the test was made."""
        return wording.details(self)

    def to_frame(self) -> pd.DataFrame:
        """The evidence by lag."""
        columns = {}
        for name, verdict in ("mean", self.mean), ("dependence", self.dependence):
            columns[f"{name}_evidence"] = [verdict.evidence[lag] for lag in self.lags]
            columns[f"{name}_pvalue"] = [verdict.pvalues[lag] for lag in self.lags]
            columns[f"{name}_effect"] = [verdict.effect[lag] for lag in self.lags]
        return pd.DataFrame(columns, pd.Index(self.lags, name="lag", tupleize_cols=False))

    def _display(self) -> pd.DataFrame:
        def cells(lag: Lag) -> dict[str, str]:
            mean, dependence = self.mean, self.dependence
            return {
                "mean: Σ": f"{mean.evidence[lag]:.1f}",
                "p": self._marked(mean.pvalues[lag]),
                "explains": f"{mean.effect[lag]:.1%}",
                "dependence: Σ": f"{dependence.evidence[lag]:.1f}",
                "p ": self._marked(dependence.pvalues[lag]),
                "spread ratio": f"{dependence.effect[lag]:.2f}",
            }

        lags = () if self.exact else self.lags
        return pd.DataFrame(map(cells, lags), pd.Index([*map(lag_label, lags)], name="lag"))

    def _marked(self, pvalue: float) -> str:
        return f"{pvalue:.3f}{'*' if pvalue <= self.level else ' '}"

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The evidence by lag, with the thresholds that allow for all the lags."""
        return plots.evidence(self, ax)

    def plot_residuals(self, lag: Lag | None = None, ax: "Axes | None" = None) -> "Axes":
        """The residual against a lag, with its local mean and spread; by default the worst lag."""
        return plots.residuals(self, lag, ax)


@result
class Comparison(Keyed[str, Check]):
    """Several models on the same rows, as a mapping from their names to :class:`Check`."""

    checks: dict[str, Check]

    @property
    def rows(self) -> int:
        """The number of rows that every model was checked on."""
        return next(iter(self.values())).rows

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        best = min(self, key=lambda name: self[name].rmse)
        passed = [str(name) for name, check in self.items() if not check.mean.rejected]
        verdict = f"{join_words(passed)} show{'s' * (len(passed) == 1)} no fault in the mean"
        return (
            f"{best} has the smallest error on the {self.rows:,} shared rows; "
            f"{verdict if passed else 'every model misses something'}."
        )

    @property
    def details(self) -> list[str]:
        """How the errors were measured."""
        return [
            "Errors are held out for AR, Polynomial, KernelAR and Regressor. Other models' are "
            "as they come, which flatters any that were fitted to this series."
        ]

    def to_frame(self) -> pd.DataFrame:
        """A row for each model."""
        rows = [
            {
                "rmse": check.rmse,
                "mean_pvalue": check.mean.pvalue,
                "mean_lags": check.mean.lags,
                "dependence_pvalue": check.dependence.pvalue,
                "dependence_lags": check.dependence.lags,
                "refitted": check.refitted,
                "rows": check.rows,
            }
            for check in self.values()
        ]
        return pd.DataFrame(rows, pd.Index(list(self), name="model"))

    def _display(self) -> pd.DataFrame:
        frame = self.to_frame().drop(columns="rows")
        return frame.map(lambda v: describe_lags(v) if isinstance(v, list) else number(v))


def untested(lags: tuple[Lag, ...], rows: int) -> Verdict:
    """The verdict where there is nothing to test."""
    blank = dict.fromkeys(lags, np.nan)
    return Verdict(np.nan, False, [], blank, blank, blank, np.nan, rows)
