"""What `build_model` returns."""

import math
from dataclasses import field

import pandas as pd

from lagspace.checking.verdict import Check
from lagspace.models.polynomial import Polynomial
from lagspace.results.axes import BLUE, GREY, Axes, labelled, scatter
from lagspace.results.result import Result, number, result
from lagspace.runtime.types import LagLike
from lagspace.series.lags import describe_lags

#: A longer equation is left to the table.
LONGEST_SHOWN = 200


@result
class Step:
    """One term of a built equation, added to the terms before it."""

    term: str
    #: The share of the residual variance that it removes.
    gain: float
    #: The root mean square residual that is then left, on the equation's scale.
    rmse: float


@result
class Build(Result):
    """A short equation for a series, with its held-out error and its verdict."""

    #: Fitted. It predicts and simulates in x's own units, whatever its scale.
    model: Polynomial = field(repr=False)
    #: The model as text; and its terms alone, as `Polynomial` and ``--model`` read them.
    equation: str
    terms: str
    #: The terms, each the one that gains most beside those before it.
    steps: list[Step]
    #: The verdict on the model.
    check: Check
    #: One-step errors on the last quarter of the rows, in x's own units, when the terms and the
    #: AR's order are chosen on the rest. They are NaN if the series is too short to divide.
    rmse: float
    linear_rmse: float
    held_out_rows: int
    #: Whether the search's own equation failed its check, and one with lighter charges passed.
    repaired: bool
    #: The best short equation's terms, if an AR did better and took its place.
    set_aside: str | None
    #: The lags that were searched.
    lags: tuple[LagLike, ...]
    #: How many misrecorded values were treated as gaps.
    outliers: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        count, mean = len(self.steps), self.check.mean
        if self.set_aside is not None:
            fault = "misses something too" if mean.rejected else "passes its check"
            fault = "the data can't test" if math.isnan(mean.pvalue) else f"{fault} {self._pvalue}"
            return f"No short equation beats the linear {self.model}, which {fault}."
        short = len(self.equation) <= LONGEST_SHOWN
        subject = self.equation if short else f"An equation of {count} terms"
        if self.check.exact:
            return f"{subject} fits exactly."
        if mean.rejected:
            best = f"of {count} term{'s' * (count != 1)}" if count else "a constant"
            return (
                f"No short equation is enough: the best, {best}, misses something {self._pvalue}."
            )
        if math.isnan(mean.pvalue):
            return f"{subject} is the best equation, but the data can't test it."
        return f"{subject} passes its check {self._pvalue}."

    @property
    def details(self) -> list[str]:
        """The held-out error, the verdict, what to do next, and how the search was made."""
        lines = [] if self.equation in self.conclusion else [self.equation]
        if self.held_out_rows:
            lines.append(
                f"On the last {self.held_out_rows:,} rows, held out from a second search, the "
                f"one-step error was {number(self.rmse)}, against {number(self.linear_rmse)} for a "
                "linear AR."
            )
        else:
            lines.append("The series is too short to hold rows out.")
        if self.check.mean.rejected:
            lines += [self.check.conclusion.replace(": see below", ""), self._advice]
        elif self.check.dependence.rejected:
            lines.append(
                "The spread of its errors varies with the past "
                f"(p = {self.check.dependence.pvalue:.2g}), which a simulation will not show."
            )
        if self.repaired:
            lines.append("A shorter equation failed first, so this pass is weaker evidence.")
        if self.set_aside is not None:
            lines.append(f"The best short equation had the terms {self.set_aside}.")
        if self.outliers:
            values = "value was" if self.outliers == 1 else "values were"
            lines.append(f"{self.outliers:,} lone wild {values} treated as missing.")
        return [
            *lines,
            f"Searched {describe_lags(self.lags)}. For Polynomial or --model: {self.terms}",
        ]

    @property
    def _pvalue(self) -> str:
        return f"(p = {self.check.mean.pvalue:.2g})"

    @property
    def _advice(self) -> str:
        if self.check.mean.patterns and not self.check.mean.lags:
            return "The fault lies in time, which no lag can mend; print the check for its advice."
        return (
            "Try a flexible model instead: Forecaster to forecast, or KernelAR or Regressor on "
            "the lags that select_lags finds. More lags, a driver or a higher degree may also help."
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for the intercept and for each step, with its coefficient and standard error."""
        steps = pd.DataFrame(map(vars, self.steps), columns=["term", "gain", "rmse"]).set_index(
            "term"
        )
        table = self.model.to_frame()[["coefficient", "std_error"]].join(steps)
        return table.loc[["intercept", *steps.index]].rename_axis("term")

    def _display(self) -> pd.DataFrame:
        gains = ["-", *(f"{step.gain:.1%}" for step in self.steps)]
        return super()._display().assign(gain=gains)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each value against the equation's prediction of it."""
        rows = self.model.training
        ax = labelled(ax, "The equation's one-step predictions", "predicted", "observed")
        scatter(ax, self.model.evaluate(rows.past), rows.target, color=BLUE)
        ax.axline((rows.target.mean(),) * 2, slope=1, color=GREY, linewidth=1)
        return ax
