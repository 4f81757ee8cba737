"""What `check` returns."""

import pandas as pd

from lagspace.checking import plots, wording
from lagspace.checking.findings import Findings
from lagspace.results.axes import Axes
from lagspace.results.result import Result, result
from lagspace.runtime.types import LagLike
from lagspace.series.lags import Lag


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
        """The evidence by lag; with drivers, by channel and lag, the series' channel being "x"."""
        columns = {}
        for name, verdict in ("mean", self.mean), ("dependence", self.dependence):
            columns[f"{name}_evidence"] = [*verdict.evidence.values()]
            columns[f"{name}_pvalue"] = [*verdict.pvalues.values()]
            columns[f"{name}_effect"] = [*verdict.effect.values()]
        lags = [*map(Lag.of, self.lags)]
        if not (drivers := {lag.channel for lag in lags if lag.is_driver}):
            return pd.DataFrame(columns, pd.Index(self.lags, name="lag"))
        own = "(x)" if "x" in drivers else "x"
        keys = [(lag.channel if lag.is_driver else own, lag.steps) for lag in lags]
        return pd.DataFrame(columns, pd.MultiIndex.from_tuples(keys, names=["channel", "lag"]))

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

        lags = wording.leading_lags(self)
        index = pd.Index([Lag.of(lag).label for lag in lags], name="lag")
        return pd.DataFrame(map(cells, lags), index).replace(r"^nan.?$", "-", regex=True)

    def _marked(self, pvalue: float) -> str:
        return f"{pvalue:.3f}{'*' if pvalue <= self.level else ' '}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """The evidence by lag, with the thresholds that allow for all the lags."""
        return plots.evidence(self, ax)

    def plot_residuals(self, lag: LagLike | None = None, ax: Axes | None = None) -> Axes:
        """The residual against a lag, with its local mean and spread; by default the worst lag."""
        return plots.residuals(self, lag, ax)
