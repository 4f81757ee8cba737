"""A model written as a Python function."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from lagspace.models.model import Model
from lagspace.runtime.types import Floats, Lags
from lagspace.series.lags import parse_lags
from lagspace.series.recording import LagTable
from lagspace.series.values import as_floats


class Function(Model):
    """A model given by your own function of the lags.

    Parameters
    ----------
    f : callable
        ``f(lag_matrix, *parameters)`` returns a prediction for each row. Column 0 of the
        matrix is the first of `lags`.
    lags : int or sequence
    parameters : sequence of float
        Starting values. `fit` and `check` tune them by least squares, and `fit_model` by
        conditional probability. With none, the function is used as it stands.
    delay : int
        The spacing of the lags, when `lags` is a number.

    Attributes
    ----------
    parameters : tuple of float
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
        self.lags = parse_lags(lags, delay)
        self.parameters = tuple(as_floats(parameters, "parameters").ravel().tolist())
        self.rows = None if self.parameters else 0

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
        from scipy.optimize import least_squares

        if not np.isfinite(self.output(table.past, self.parameters)).all():
            raise ValueError(f"{self} gives NaN or infinity with parameters {self.parameters}.")
        scale = table.target.std() or 1

        def errors(parameters: Floats) -> Floats:
            return (self.output(table.past, parameters) - table.target) / scale

        best = np.array(self.parameters)
        if len(best):
            best = least_squares(errors, best, x_scale="jac").x
        return self.with_parameters(best, rows=len(table.rows))

    def with_parameters(
        self,
        parameters: Sequence[float] | Floats,
        intercept: float = 0.0,
        scale: float = 1.0,
        rows: int = 0,
    ) -> Self:
        """A fitted model with the given values."""
        values = tuple(map(float, parameters))
        return self._with(parameters=values, intercept=intercept, scale=scale, rows=rows)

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
