"""What `compare` returns."""

from math import comb
from typing import Any

import numpy as np
import pandas as pd

from lagspace.bootstrap.accuracy import diebold_mariano
from lagspace.checking.verdict import Check
from lagspace.results.axes import BLUE, ORANGE, Axes, labelled, legend, literal
from lagspace.results.result import Keyed, number, result
from lagspace.series.lags import describe_lags, join_words


@result
class Comparison(Keyed[str, Check]):
    """Several models on the same rows, as a mapping from their names to :class:`Check`."""

    checks: dict[str, Check]

    @property
    def rows(self) -> int:
        """The number of rows that every model was checked on."""
        return next(iter(self.values())).rows

    @property
    def best(self) -> str:
        """The name of the model with the smallest error."""
        return min(self, key=lambda name: self[name].rmse)

    @property
    def error_pvalues(self) -> dict[str, float]:
        """By name, that its squared error is no larger than the best's. It allows for all pairs."""
        best, pairs = self[self.best], comb(len(self), 2)
        return {
            name: np.nan if check is best else min(1.0, pairs * _is_worse(check, best))
            for name, check in self.items()
        }

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        level = self[self.best].level
        close = [str(name) for name, pvalue in self.error_pvalues.items() if pvalue > level]
        doubt = f", though the data can't tell it from that of {join_words(close)}" * bool(close)
        passed = [str(name) for name, check in self.items() if not check.mean.rejected]
        verdict = f"{join_words(passed)} show{'s' * (len(passed) == 1)} no fault in the mean"
        return (
            f"{self.best} has the smallest error on the {self.rows:,} shared rows{doubt}; "
            f"{verdict if passed else 'every model misses something'}."
        )

    @property
    def details(self) -> list[str]:
        """How the errors were measured."""
        return [
            "Errors are held out for AR, Polynomial, KernelAR and Regressor. Other models' are "
            "as they come, which flatters any that were fitted to this series. error_pvalue is "
            "Diebold and Mariano's test against the smallest."
        ]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, with the tests of the errors."""
        pvalues = {str(k): None if np.isnan(p) else p for k, p in self.error_pvalues.items()}
        return super().to_dict() | {"error_pvalues": pvalues}

    def to_frame(self) -> pd.DataFrame:
        """A row for each model."""
        rows = [
            {
                "rmse": check.rmse,
                "error_pvalue": pvalue,
                "mean_pvalue": check.mean.pvalue,
                "mean_lags": check.mean.lags,
                "dependence_pvalue": check.dependence.pvalue,
                "dependence_lags": check.dependence.lags,
                "refitted": check.refitted,
                "rows": check.rows,
            }
            for check, pvalue in zip(self.values(), self.error_pvalues.values(), strict=True)
        ]
        return pd.DataFrame(rows, pd.Index(list(self), name="model"))

    def _display(self) -> pd.DataFrame:
        frame = self.to_frame().drop(columns=["refitted", "rows"])
        return frame.map(lambda v: describe_lags(v) if isinstance(v, list) else number(v))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each model's error, with two standard errors of its difference from the smallest."""
        ax = labelled(ax, "One-step error by model", "root mean square error", "model")
        best = self[self.best]
        for place, check in enumerate(self.values()):
            doubt = (check.errors**2 - best.errors**2).std() / self.rows**0.5 / (check.rmse or 1)
            label = "fails the mean verdict" if check.mean.rejected else "passes the mean verdict"
            color = ORANGE if check.mean.rejected else BLUE
            ax.errorbar(check.rmse, place, xerr=doubt, fmt="o", color=color, capsize=3, label=label)
        ax.set_yticks(range(len(self)), [literal(str(name)) for name in self])
        ax.set_ylim(len(self) - 0.5, -0.5)
        return legend(ax, [*{each.get_label(): each for each in ax.containers}.values()])


def _is_worse(check: Check, best: Check) -> float:
    """Errors that may be in sample beat held-out ones by that alone, so must beat both kinds."""
    pvalue = diebold_mariano(check.errors, best.errors)
    if best.refitted or not check.refitted or (check.model and check.model.transform.name):
        return pvalue
    if np.mean(check.residuals**2) <= (1 + 1e-6) * best.rmse**2:
        return 1.0
    return max(pvalue, diebold_mariano(check.residuals, best.errors))
