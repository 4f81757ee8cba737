"""Models that are linear in their coefficients: polynomials in the lags, and the AR."""

from math import log10
from typing import Self

import numpy as np

from lagspace.models import least_squares
from lagspace.models._recursion import iterate
from lagspace.models.model import Model
from lagspace.models.terms import Term, all_terms, formula, lag_order, parse_terms, term_text
from lagspace.runtime.arguments import MAX_POINTS, whole
from lagspace.runtime.types import Floats, Integers, Lags
from lagspace.series.lags import lags_argument, parse_lags
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import EPSILON
from lagspace.series.splits import evenly

MAX_AIC_ORDER = 30
AIC_ROWS = 20_000


class Polynomial(Model):
    """A polynomial in the lags, with an intercept, fitted by least squares.

    It also serves as the search space of `optimize_space` and `fit_model`.

    Parameters
    ----------
    terms : str, optional
        Terms without coefficients, such as ``"x1^2 + x1*x2 + rain[3]"``: `xk` is lag k of the
        series, and `name[k]` lag k of a driver.
    lags : int or sequence, optional
        Instead of `terms`: use every product of these lags up to `degree`.
    degree : int
    delay : int
        The spacing of the lags, when `lags` is a number.

    Attributes
    ----------
    intercept : float
    coefficients : ndarray
        In the order of `names`. Both exist once the model is fitted.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.Polynomial("x1^2 + x2").fit(ls.datasets.henon(200, rng=0))
    Polynomial('x1^2 + x2'): x = 1 - 1.4 x1^2 + 0.3 x2
    """

    terms: tuple[Term, ...]
    intercept: float
    coefficients: Floats

    def __init__(
        self, terms: str | None = None, *, lags: Lags | None = None, degree: int = 1, delay: int = 1
    ) -> None:
        if isinstance(terms, str) and lags is None:
            self.terms = parse_terms(terms)
        elif terms is None and lags is not None:
            self.terms = all_terms(parse_lags(lags, delay, least=0), degree)
        else:
            raise TypeError(
                "Give Polynomial either terms as text, such as 'x1^2 + x2', or lags= and degree=."
            )
        self.lags = tuple(sorted({lag for term in self.terms for lag in term}, key=lag_order))

    @property
    def names(self) -> list[str]:
        """The terms as text."""
        return [term_text(term) for term in self.terms]

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return len(self.terms) + 2

    def design(self, past: Floats) -> Floats:
        """The terms' values, (..., row, term), from the lags', (..., row, lag)."""
        if self.terms == tuple((lag,) for lag in self.lags):
            return past
        whole("terms times rows", len(self.terms) * past[..., 0].size, least=0, most=MAX_POINTS)
        design = np.ones((*past.shape[:-2], len(self.terms), past.shape[-2]))
        for j, term in enumerate(self.terms):
            for lag in term:
                design[..., j, :] *= past[..., self.lags.index(lag)]
        return design.swapaxes(-1, -2)

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        solution = least_squares.solve(self.design(table.past), table.target)
        return self.with_coefficients(*solution, rows=len(table.rows))

    def with_coefficients(self, intercept: float, coefficients: Floats, rows: int = 0) -> Self:
        """A fitted model with the given values."""
        return self._with(
            intercept=intercept, coefficients=np.array(coefficients, float), rows=rows
        )

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        return self.intercept + self.design(past) @ self.coefficients

    def simulate(self, recording: Recording, rows: Integers, shocks: Floats) -> Floats:
        """Series, (batch, time), in which each of `rows` is the model's prediction plus a shock."""
        if any(isinstance(lag, tuple) for lag in self.lags):
            return super().simulate(recording, rows, shocks)
        factors = np.zeros((len(self.terms), max(map(len, self.terms), default=1)), np.intc)
        for row, term in zip(factors, self.terms, strict=True):
            row[: len(term)] = term
        series = np.tile(recording.values, (len(shocks), 1))
        iterate(series, rows, shocks, self.intercept, self.coefficients, factors)
        return series

    def __str__(self) -> str:
        text = " + ".join(self.names) or "1"
        return f"Polynomial({text!r})" if len(text) < 60 else f"Polynomial({len(self.terms)} terms)"

    def __repr__(self) -> str:
        if self.rows is None:
            return str(self)
        return f"{self}: x = {formula(self.terms, self.coefficients, self.intercept)}"


class AR(Polynomial):
    """A linear autoregression with an intercept, fitted by least squares.

    Parameters
    ----------
    lags : int or sequence
        The order, or the lags themselves. A driver's lag is ``("name", k)``.
    delay : int
        The spacing of the lags, when `lags` is a number.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.AR(2).fit(ls.datasets.sunspots())
    AR(2): x = 14.91 + 1.392 x1 - 0.6903 x2
    """

    def __init__(self, lags: Lags, *, delay: int = 1) -> None:
        super().__init__(lags=lags, delay=delay)

    def __str__(self) -> str:
        return f"AR({lags_argument(self.lags)})"


def ar_by_aic(recording: Recording, delay: int = 1) -> AR:
    """The unfitted AR whose order has the lowest AIC, with every order scored on the same rows."""
    history = recording.history[recording.rows((), least=4)]
    # However gappy the series, half its rows must survive the longest order and a few more lags.
    longest = int(np.median(history)) // delay - 3
    longest = max(0, min(longest, int(10 * log10(len(history))), len(history) // 10, MAX_AIC_ORDER))
    lags = parse_lags(longest, delay, least=0)
    rows = recording.rows(lags)
    table = recording.table(lags, rows[evenly(len(rows), AIC_ROWS)])
    errors = least_squares.nested_errors(table.past, table.target)
    errors = np.maximum(errors, EPSILON * errors[0] + np.finfo(float).tiny)  # an exact fit is done
    aic = len(table.rows) * np.log(errors) + 2 * np.arange(len(errors))
    return AR(int(aic.argmin()), delay=delay)
