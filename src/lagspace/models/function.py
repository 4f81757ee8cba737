"""A model written as a Python function."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from lagspace.models.tunable import RANDOM_STARTS, TunableModel
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Lags
from lagspace.series.lags import parse_lags
from lagspace.series.recording import LagTable
from lagspace.series.values import as_floats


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
        conditional probability. With none, the function is used as it stands.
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
        from scipy.optimize import least_squares

        if not np.isfinite(self.output(table.past, self.parameters)).all():
            raise ValueError(f"{self} gives NaN or infinity with parameters {self.parameters}.")
        scale = table.target.std() or 1

        def errors(parameters: Floats) -> Floats:
            return (self.output(table.past, parameters) - table.target) / scale

        best = np.array(self.parameters)
        if len(best):
            best = least_squares(errors, best, x_scale="jac").x
        return self._fitted(table, parameters=tuple(best.tolist()), intercept=0.0, scale=1.0)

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
        return plain if same else model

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
