"""A model written as a Python function."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from lagspace.models import least_squares
from lagspace.models.coefficients import coefficient_table
from lagspace.models.tunable import RANDOM_STARTS, TunableModel
from lagspace.models.tuning import jacobian, tune
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Lags
from lagspace.series.lags import parse_lags
from lagspace.series.recording import LagTable
from lagspace.series.values import as_floats

#: The quantiles of each channel at which a threshold is first tried.
LANDMARKS = np.linspace(0.05, 0.95, 13)


class Function(TunableModel):
    """A model given by your own function of the lags.

    Parameters
    ----------
    f : callable
        ``f(lag_matrix, *parameters)`` returns a prediction for each row. Column 0 of the
        matrix is the first of `lags`.
    lags : int or sequence
        How many lags the function reads, or which. A driver's is ``("name", k)``.
    parameters : sequence of float
        Starting values. `fit` and `check` tune them by least squares, and `fit_model` by
        conditional probability. Least squares tunes a threshold too, wherever it starts. With
        none, the function is used as it stands.
    delay : int
        The spacing of the lags, when `lags` is a number.

    Attributes
    ----------
    parameters : tuple of float
        The starting values, or once fitted the tuned ones.
    intercept, scale : float
        The prediction is ``intercept + scale * f``. Only `fit_model` moves them from 0 and 1.

    Examples
    --------
    >>> import lagspace as ls
    >>> def henon(past, a, b):
    ...     return 1 - a * past[:, 0] ** 2 + b * past[:, 1]
    >>> ls.Function(henon, lags=2, parameters=(1, 0)).fit(ls.datasets.henon(200, rng=0))
    Function(henon): parameters 1.4, 0.3
    """

    intercept = 0.0
    scale = 1.0
    _is_least_squares = False

    @checks_options
    def __init__(
        self,
        f: Callable[..., Any],
        lags: Lags = 2,
        parameters: Sequence[float] = (),
        *,
        delay: int = 1,
    ) -> None:
        if not callable(f):
            raise TypeError(f"f must be a function of the lag matrix, not {f!r}.")
        self.f = f
        self.inputs = parse_lags(lags, delay)
        self.parameters = tuple(as_floats(parameters, "parameters").ravel().tolist())
        self.is_fitted = not self.parameters

    @property
    def names(self) -> list[str]:
        """The function's names for its parameters, or else their positions."""
        names = list(inspect.signature(self.f).parameters)[1:]
        return [names[k] if k < len(names) else str(k) for k in range(len(self.parameters))]

    @property
    def least_rows(self) -> int:
        """The fewest rows that the model can be fitted on."""
        return len(self.parameters) + 2

    def output(self, past: Floats, parameters: Sequence[float] | Floats) -> Floats:
        """The function's own value for each row of `past`."""
        values = as_floats(self.f(past.copy(), *parameters), f"The output of {self}")
        if values.shape != (len(past),):
            raise ValueError(
                f"{self} must return one value for each of {len(past)} rows, not shape "
                f"{values.shape}. Lag k is a column: lag_matrix[:, k - 1]."
            )
        return values

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        if not np.isfinite(self.output(table.past, self.parameters)).all():
            raise ValueError(f"{self} gives NaN or infinity with parameters {self.parameters}.")
        best = np.array(self.parameters)
        if len(best):
            channels = {lag.channel: k for k, lag in enumerate(self.inputs)}
            landmarks = np.quantile(table.past[:, [*channels.values()]], LANDMARKS, axis=0)
            with np.errstate(all="ignore"):
                best = tune(partial(self._errors, table), best, landmarks.ravel())
        found = self._fitted(table, parameters=tuple(best.tolist()), intercept=0.0, scale=1.0)
        return found._with(_is_least_squares=True)

    def to_frame(self) -> pd.DataFrame:
        """The parameters, with standard errors that allow for changing volatility.

        Returns
        -------
        DataFrame
            As for `Polynomial.to_frame`, with the function's gradient in place of the terms. A
            threshold has no gradient, and so no standard error; nor has a fit by `fit_model`.
        """
        self._require_fitted("to_frame()")
        values = np.array(self.parameters)
        errors = np.full(len(values), np.nan)
        if len(values) and self._is_least_squares:
            residuals = partial(self._errors, self.training)
            slopes = jacobian(residuals, values)
            smooth = slopes.any(axis=0)
            moves = least_squares.influence(slopes[:, smooth], residuals(values))
            errors[smooth] = np.linalg.norm(moves, axis=1)
        return coefficient_table(self.names, values, errors)

    def _errors(self, table: LagTable, parameters: Floats) -> Floats:
        errors: Floats = self.output(table.past, parameters) - table.target
        return errors / (table.scale or 1)

    def coordinates(self, table: LagTable) -> "_Multiples":
        """A search moves each parameter in proportion to its starting value."""
        return _Multiples(self, table)

    def tuned(self, table: LagTable, parameters: Floats, intercept: float, scale: float) -> Self:
        """The scale and intercept go into the function's own parameters, if they can hold them."""
        values = tuple(parameters.tolist())
        model = self._fitted(table, parameters=values, intercept=intercept, scale=scale)
        predictions = model.evaluate(table.past)
        plain = model.fit_table(table._replace(target=predictions))
        same = np.abs(plain.evaluate(table.past) - predictions).max() < 1e-6 * predictions.std()
        return (plain if same else model)._with(training=table, _is_least_squares=False)

    def evaluate(self, past: Floats) -> Floats:
        """The prediction for each row of `past`, (row, lag)."""
        return self.intercept + self.scale * self.output(past, self.parameters)

    def __str__(self) -> str:
        return f"Function({getattr(self.f, '__name__', type(self.f).__name__)})"

    def __repr__(self) -> str:
        parts = [f"parameters {', '.join(f'{p:.4g}' for p in self.parameters)}"]
        if (self.intercept, self.scale) != (0, 1):
            parts.append(f"intercept {self.intercept:.4g}; scale {self.scale:.4g}")
        return f"{self}: {'; '.join(parts)}" if self.parameters else str(self)


class _Multiples:
    """A function's parameters in units of their starting values."""

    def __init__(self, model: Function, table: LagTable) -> None:
        self.model, self.table = model, table
        self.units: Floats = np.abs(model.parameters) + (np.array(model.parameters) == 0)

    def starts(self, generator: np.random.Generator) -> list[Floats]:
        guesses = [self.model.parameters, self.model.fit_table(self.table).parameters] / self.units
        return [*guesses, *generator.normal(guesses[0], 1, (RANDOM_STARTS, len(self.units)))]

    def output(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):  # the search strays outside the function's domain
            return self.model.output(self.table.past, self.parameters(point))

    def parameters(self, point: Floats) -> Floats:
        return point * self.units
