"""Models that are linear in their coefficients: sums of products of lags and thresholds."""

from collections.abc import Sequence
from math import log10
from typing import Self

import numpy as np
import pandas as pd

from lagspace.models import least_squares
from lagspace.models.coefficients import coefficient_table
from lagspace.models.equation import Equation
from lagspace.models.model import Assessment
from lagspace.models.scales import PLAIN, Scale
from lagspace.models.terms import Term, all_terms, lags_of, linear_terms, term_values
from lagspace.models.text import formula, parse_terms, term_text
from lagspace.models.tunable import TunableModel, Whitened
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, Lags
from lagspace.series.lags import SERIES, parse_lags
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import EPSILON


class Polynomial(TunableModel):
    """A sum of products of lags and thresholds, with an intercept, fitted by least squares.

    It also serves as the search space of `optimize_space` and `fit_model`.

    Parameters
    ----------
    terms : str, optional
        Terms without coefficients, such as ``"x1^2 + x1*x2 + rain[3]"``: `xk` is lag k of the
        series, and `name[k]` lag k of a driver (in backticks, if the name has a plus or a
        star). A factor may also be a threshold such as ``(x2>3.1)``, which is 1 or 0, or a
        shifted lag such as ``(x2-3.1)``; their product is a hinge. Write every lag as
        ``log(xk)`` or ``sqrt(xk)`` for a model of log(x) or sqrt(x).
    lags : int or sequence, optional
        Instead of `terms`: use every product of these lags up to `degree`.
    degree : int
        The most factors in a term, when `lags` are given.
    delay : int
        The spacing of the lags, when `lags` is a number.

    Attributes
    ----------
    names : list of str
        The terms as text.
    intercept : float
        The constant term.
    coefficients : ndarray
        In the order of `names`. Both exist once the model is fitted.

    Notes
    -----
    The model is x = c + Σ aⱼ Tⱼ + noise, where each term Tⱼ is a product of factors. With a
    threshold, it is Tong's threshold autoregression. The thresholds stay as they are written;
    `build_model` searches for them.

    A model of log(x) or sqrt(x) is fitted, checked and simulated on that scale, and predicts the
    mean of x itself by Duan's smearing estimate. It reads a lag that is too low for its scale as
    the least value that it was fitted on.

    References
    ----------
    Tong and Lim (1980), "Threshold autoregression, limit cycles and cyclical data", JRSS B 42.

    Duan (1983), "Smearing estimate: a nonparametric retransformation method", JASA 78.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.Polynomial("x1^2 + x2").fit(ls.datasets.henon(200, rng=0))
    Polynomial('x1^2 + x2'): x = 1 - 1.4 x1^2 + 0.3 x2
    """

    terms: tuple[Term, ...]
    intercept: float
    _equation: Equation
    _bias = 0.0
    _floor = -np.inf
    _is_least_squares = False

    @checks_options
    def __init__(
        self, terms: str | None = None, *, lags: Lags | None = None, degree: int = 1, delay: int = 1
    ) -> None:
        if isinstance(terms, str) and lags is None:
            self.terms, self.transform = parse_terms(terms)
        elif terms is None and lags is not None:
            self.terms = all_terms(parse_lags(lags, delay, least=0), degree)
        else:
            raise TypeError(
                "Give Polynomial either terms as text, such as 'x1^2 + x2', or lags= and degree=."
            )
        self.inputs = lags_of(self.terms)

    @classmethod
    def of(cls, terms: Sequence[Term], transform: Scale = PLAIN) -> Self:
        """The unfitted model with some terms, on a scale."""
        return cls(lags=0)._with(terms=tuple(terms), inputs=lags_of(terms), transform=transform)

    @property
    def names(self) -> list[str]:
        """The terms as text."""
        return [term_text(term, self.transform) for term in self.terms]

    @property
    def coefficients(self) -> Floats:
        """The terms' weights."""
        return np.array(self.parameters)

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return len(self.terms) + 2

    @property
    def text(self) -> str:
        """All the terms, as `Polynomial` and the command line's ``--model`` read them."""
        terms = " + ".join(self.names) or "1"
        shown = not self.transform.name or any(lag.channel == SERIES for lag in self.inputs)
        return terms if shown else f"{self.transform.written('x')} = {terms}"

    @property
    def equation(self) -> str:
        """The fitted equation, as text."""
        self._require_fitted("equation")
        # Far from zero, the terms all but cancel, and so need more digits.
        target = self.training.target
        digits = 4 + int(log10(max(1, abs(target.mean()) / (target.std() or np.inf))))
        right = formula(self.names, self.coefficients, self.intercept, digits)
        return f"{self.transform.written('x')} = {right}"

    def to_frame(self) -> pd.DataFrame:
        """The coefficients, with standard errors that allow for changing volatility.

        Returns
        -------
        DataFrame
            A row for the intercept and for each term, with the columns `coefficient`,
            `std_error`, `z` and `pvalue`. The errors are NaN after `fit_model`, which is not
            least squares.

        Notes
        -----
        The covariance is HC3: (X'X)⁻¹ X' diag(rᵢ² / (1 - hᵢ)²) X (X'X)⁻¹, with r the residuals and
        h the leverages. It takes the terms and thresholds as given, so it is optimistic where a
        search chose them.

        References
        ----------
        MacKinnon and White (1985), "Some heteroskedasticity-consistent covariance matrix
        estimators with improved finite sample properties", Journal of Econometrics 29.

        Examples
        --------
        >>> import lagspace as ls
        >>> ls.AR(2).fit(ls.datasets.sunspots()).to_frame().iloc[:, :2].round(2)
                   coefficient  std_error
        intercept        14.91       1.55
        x1                1.39       0.05
        x2               -0.69       0.05
        """
        self._require_fitted("to_frame()")
        table, equation = self.transform.table(self.training), self._equation
        design = np.column_stack([np.ones(self.rows), equation.design(table.past)])
        influence = least_squares.influence(design, table.target - equation(table.past))
        errors = np.linalg.norm(equation.conversion @ influence, axis=1)
        values = np.append(self.intercept, self.coefficients)
        known = errors if self._is_least_squares else np.full(len(errors), np.nan)
        return coefficient_table(["intercept", *self.names], values, known)

    def design(self, past: Floats) -> Floats:
        """The terms' values as written, (..., row, term), from the lags', (..., row, lag)."""
        if self.terms == linear_terms(self.inputs):
            return self._scaled(past)
        return term_values(self.terms, self.inputs, self._scaled(past))

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        scaled = self.transform.table(table)
        equation = Equation.fit(self.terms, scaled)
        model = self._holding(equation, table)._with(_is_least_squares=True)
        if self.transform.name:
            model._bias = self.transform.bias(scaled.target - equation(scaled.past))
        return model

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        return self.transform.mean(self._on_scale(self._scaled(past)), self._bias)

    def for_testing(self, recording: Recording) -> Self:
        """It is refitted unless its coefficients come from other data, or from another method."""
        if not self.is_fitted:
            return self._with(refitted=True)
        table = recording.table(self.inputs, recording.times(self.inputs))
        return self._with(refitted=self.would_predict(table, self.evaluate(table.past)))

    def would_predict(self, table: LagTable, predictions: Floats) -> bool:
        """Whether some predictions are those of the least-squares fit to a table."""
        difference = self.fit_table(table).evaluate(table.past) - predictions
        round_off = 1e-7 * table.target.std() + 64 * EPSILON * np.abs(table.target).max()
        return bool(np.abs(difference).max() <= round_off)

    def assess(self, table: LagTable) -> Assessment:
        """A least-squares fit is tested in sample, as its replicates are, and scored left out."""
        if not self.refitted or self.transform.name:
            return super().assess(table)
        model = self.fit_table(table)
        design = model._equation.design(table.past)
        errors = least_squares.left_out(design, table.target)
        return Assessment(model, model.evaluate(table.past), table.target - errors, design)

    def predict_each(self, past: Floats, targets: Floats) -> Floats:
        """The predictions of a batch of replicates: (batch, row, lag) and (batch, row)."""
        if not self.refitted or self.transform.name:
            return super().predict_each(past, targets)
        return least_squares.fit_each(self._equation.design(past), targets)

    def on_own_scale(self, recording: Recording) -> tuple[Self, Recording]:
        """The model of y = g(x) and the recording of y, where g is the model's `transform`."""
        model, scaled = super().on_own_scale(recording)
        return model._with(_floor=max(self._floor, self.transform.floor)), scaled

    def iterate(self, recording: Recording, times: Integers, shocks: Floats) -> Floats:
        """Series, (batch, time), in which each of `times` is the prediction plus a shock."""
        if self.transform.name:
            return super().iterate(recording, times, shocks)
        return self._equation.iterate(recording, times, shocks, self._floor)

    def output(self, past: Floats, parameters: Floats) -> Floats:
        """The terms' weighted sum for each row of `past`."""
        return self.design(past) @ parameters

    def coordinates(self, table: LagTable) -> Whitened:
        """Any direction may be the best, so a search needs no guess."""
        if self.transform.name:
            raise ValueError(
                f"Pass {self.transform.written('x')} as x, and write its lags plainly."
            )
        return Whitened(self.design(table.past), table.target)

    def tuned(self, table: LagTable, parameters: Floats, intercept: float, scale: float) -> Self:
        """A fitted model with the values that were found on a table."""
        weights = np.append(intercept, scale * parameters)
        equation = Equation(self.inputs, self.terms, weights, np.eye(len(weights)))
        return self._holding(equation, table)._with(_is_least_squares=False)

    def for_tuning(self, table: LagTable) -> Self:
        """The model with a value for every coefficient."""
        return self if self.is_fitted else self.fit_table(table)

    def position(self, name: str) -> int:
        """Where a term is among the others, however it is spelled."""
        return super().position(" + ".join(Polynomial(name).names))

    def _holding(self, equation: Equation, table: LagTable) -> Self:
        intercept, *coefficients = (equation.conversion @ equation.weights).tolist()
        return self._fitted(
            table, _equation=equation, intercept=intercept, parameters=tuple(coefficients)
        )

    def _on_scale(self, scaled: Floats) -> Floats:
        return self._equation(scaled)

    def _scaled(self, past: Floats) -> Floats:
        if not self.transform.name:
            return past
        own = np.array([lag.channel == SERIES for lag in self.inputs], bool)
        scaled, values = past.copy(), past[..., own]
        if self.is_fitted:
            values = np.where(self.transform.admits(values), values, self.training.target.min())
        self.transform.require(values)
        scaled[..., own] = self.transform.forward(values)
        return scaled

    def __str__(self) -> str:
        if len(self.text) < 60:
            return f"Polynomial({self.text!r})"
        return f"Polynomial({len(self.terms)} terms)"

    def __repr__(self) -> str:
        return f"{self}: {self.equation}" if self.is_fitted else str(self)
