"""Models that are linear in their coefficients: polynomials in the lags, and the AR."""

from math import log10
from typing import Self

import numpy as np

from lagspace.models import least_squares
from lagspace.models._recursion import iterate
from lagspace.models.model import Assessment
from lagspace.models.terms import Term, all_terms, formula, parse_terms, term_text
from lagspace.models.tunable import TunableModel, Whitened
from lagspace.runtime.arguments import MAX_POINTS, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, Lags
from lagspace.series.lags import consecutive, lags_argument, parse_lags
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import EPSILON
from lagspace.series.splits import evenly

MAX_AIC_ORDER = 30
AIC_ROWS = 20_000


class Polynomial(TunableModel):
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
    The model is x = c + Σ aⱼ Tⱼ + noise, where each term Tⱼ is a product of lags.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.Polynomial("x1^2 + x2").fit(ls.datasets.henon(200, rng=0))
    Polynomial('x1^2 + x2'): x = 1 - 1.4 x1^2 + 0.3 x2
    """

    terms: tuple[Term, ...]
    intercept: float

    @checks_options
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
        self.inputs = tuple(sorted({lag for term in self.terms for lag in term}))

    @property
    def names(self) -> list[str]:
        """The terms as text."""
        return [term_text(term) for term in self.terms]

    @property
    def coefficients(self) -> Floats:
        """The terms' weights."""
        return np.array(self.parameters)

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return len(self.terms) + 2

    def design(self, past: Floats) -> Floats:
        """The terms' values, (..., row, term), from the lags', (..., row, lag)."""
        if self.terms == tuple((lag,) for lag in self.inputs):
            return past
        check_integer(
            "terms times rows", len(self.terms) * past[..., 0].size, least=0, most=MAX_POINTS
        )
        design = np.ones((*past.shape[:-2], len(self.terms), past.shape[-2]))
        for j, term in enumerate(self.terms):
            for lag in term:
                design[..., j, :] *= past[..., self.inputs.index(lag)]
        return design.swapaxes(-1, -2)

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        intercept, coefficients = least_squares.solve(self.design(table.past), table.target)
        return self.tuned(table, coefficients, intercept, 1)

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        return self.intercept + self.output(past, self.coefficients)

    def for_testing(self, recording: Recording) -> Self:
        """It is refitted unless its coefficients come from other data, or from another method."""
        if not self.is_fitted:
            return self._with(refitted=True)
        table = recording.table(self.inputs, recording.times(self.inputs))
        return self._with(refitted=self.would_predict(table, self.evaluate(table.past)))

    def would_predict(self, table: LagTable, predictions: Floats) -> bool:
        """Whether some predictions are those of the least-squares fit to a table."""
        difference = self.fit_table(table).evaluate(table.past) - predictions
        return bool(np.abs(difference).max() <= 1e-7 * table.target.std())

    def assess(self, table: LagTable) -> Assessment:
        """A least-squares fit is tested in sample, as its replicates are, and scored left out."""
        if not self.refitted:
            return super().assess(table)
        model, design = self.fit_table(table), self.design(table.past)
        errors = least_squares.leave_one_out(design, table.target)[:, -1]
        return Assessment(model, model.evaluate(table.past), table.target - errors, design)

    def predict_each(self, past: Floats, targets: Floats) -> Floats:
        """The predictions of a batch of replicates: (batch, row, lag) and (batch, row)."""
        if not self.refitted:
            return super().predict_each(past, targets)
        return least_squares.fit_each(self.design(past), targets)

    def iterate(self, recording: Recording, times: Integers, shocks: Floats) -> Floats:
        """Series, (batch, time), in which each of `times` is the prediction plus a shock."""
        if any(lag.is_driver for lag in self.inputs):
            return super().iterate(recording, times, shocks)
        factors = np.zeros((len(self.terms), max(map(len, self.terms), default=1)), np.intc)
        for row, term in zip(factors, self.terms, strict=True):
            row[: len(term)] = [lag.steps for lag in term]
        series = np.tile(recording.values, (len(shocks), 1))
        iterate(series, times, shocks, self.intercept, self.coefficients, factors)
        return series

    def output(self, past: Floats, parameters: Floats) -> Floats:
        """The terms' weighted sum for each row of `past`."""
        return self.design(past) @ parameters

    def coordinates(self, table: LagTable) -> Whitened:
        """Any direction may be the best, so a search needs no guess."""
        return Whitened(self.design(table.past), table.target)

    def tuned(self, table: LagTable, parameters: Floats, intercept: float, scale: float) -> Self:
        """A fitted model with the values that were found on a table."""
        return self._fitted(table, intercept=intercept, parameters=tuple(scale * parameters))

    def for_tuning(self, table: LagTable) -> Self:
        """The model with a value for every coefficient."""
        return self if self.is_fitted else self.fit_table(table)

    def position(self, name: str) -> int:
        """Where a term is among the others, however it is spelled."""
        return super().position(" + ".join(map(term_text, parse_terms(name))))

    def __str__(self) -> str:
        text = " + ".join(self.names) or "1"
        return f"Polynomial({text!r})" if len(text) < 60 else f"Polynomial({len(self.terms)} terms)"

    def __repr__(self) -> str:
        if not self.is_fitted:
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

    Notes
    -----
    The model is x = c + Σ aₖ xk + noise. It has the attributes of a `Polynomial`.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.AR(2).fit(ls.datasets.sunspots())
    AR(2): x = 14.91 + 1.392 x1 - 0.6903 x2
    """

    def __init__(self, lags: Lags, *, delay: int = 1) -> None:
        super().__init__(lags=lags, delay=delay)

    def __str__(self) -> str:
        return f"AR({lags_argument(self.inputs)})"


def ar_by_aic(recording: Recording, delay: int = 1) -> AR:
    """The unfitted AR whose order has the lowest AIC, with every order scored on the same rows."""
    length = len(recording.times((), least=4))
    # However gappy the series, half its rows must survive the longest order and a few more lags.
    longest = min(recording.affordable(delay) - 3, int(10 * log10(length)), length // 10)
    lags = consecutive(min(longest, MAX_AIC_ORDER), delay)
    times = recording.times(lags)
    table = recording.table(lags, times[evenly(len(times), AIC_ROWS)])
    errors = least_squares.nested_errors(table.past, table.target)
    errors = np.maximum(errors, EPSILON * errors[0] + np.finfo(float).tiny)  # an exact fit is done
    aic = len(table.times) * np.log(errors) + 2 * np.arange(len(errors))
    return AR(int(aic.argmin()), delay=delay)
