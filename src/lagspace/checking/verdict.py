"""What `check` and `compare` return."""

import numpy as np
import pandas as pd

from lagspace.checking import plots, wording
from lagspace.checking.findings import Findings, Verdict
from lagspace.results.axes import Axes
from lagspace.results.result import Keyed, Result, number, result
from lagspace.runtime.types import LagLike
from lagspace.series.lags import Lag, describe_lags, join_words


@result
class Check(Result, Findings):
    """Whether a model misses something, and at which lags."""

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
        def cells(lag: LagLike) -> dict[str, str]:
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
        return pd.DataFrame(
            map(cells, lags), pd.Index([Lag.of(lag).label for lag in lags], name="lag")
        )

    def _marked(self, pvalue: float) -> str:
        return f"{pvalue:.3f}{'*' if pvalue <= self.level else ' '}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """The evidence by lag, with the thresholds that allow for all the lags."""
        return plots.evidence(self, ax)

    def plot_residuals(self, lag: LagLike | None = None, ax: Axes | None = None) -> Axes:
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


def untested(lags: tuple[LagLike, ...], rows: int) -> Verdict:
    """The verdict where there is nothing to test."""
    blank = dict.fromkeys(lags, np.nan)
    return Verdict(np.nan, False, [], blank, blank, blank, np.nan, rows)
