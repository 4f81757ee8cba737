"""A model's residuals on some rows, beside the lags that they are to be tested against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lagspace.checking.curves import Curves
from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Integers
from lagspace.series.recording import LagTable
from lagspace.series.scale import is_constant, robust_scale

#: Errors count in full up to this many deviations, which is 95% efficient for normal ones.
HUBER, ROUNDS = 1.345, 5


@dataclass(frozen=True, eq=False)
class Regression:
    """The least-squares fit that the data and every replicate go through alike."""

    #: The target and the tested lags.
    table: LagTable
    predictions: Floats
    #: (row, term): what is fitted in place of the predictions. With none, they stand as they are.
    terms: Floats
    #: The model's own standard deviation for each error, if it has one.
    volatility: Floats | None = None

    @cached_property
    def basis(self) -> Floats:
        """Orthonormal columns that span the intercept and the terms."""
        return least_squares.basis(self.terms[:, [not is_constant(term) for term in self.terms.T]])

    @property
    def taken_out(self) -> Floats:
        """The columns that shuffled errors are made orthogonal to; none, with a volatility."""
        return self.basis if self.volatility is None else self.basis[:, :0]

    def project(self, values: Floats) -> Floats:
        """The fitted values of (row,) or (batch, row)."""
        return (values @ self.basis) @ self.basis.T

    @cached_property
    def residuals(self) -> Floats:
        """What the fit leaves."""
        errors = self.table.target - (0 if self.terms.size else self.predictions)
        errors -= errors.mean()
        return errors - self.project(errors)

    @cached_property
    def errors(self) -> Floats:
        """The best estimate of the noise, if it is independent: what Huber's fit leaves.

        With heavy tails, least squares errs by more than the usual noise, and its own error
        would pass for dependence. A model's volatility is divided out instead, if it has one.
        """
        if self.volatility is not None:
            return self.residuals / self.volatility
        errors, basis = self.residuals, self.basis
        for _ in range(ROUNDS):
            reach = HUBER * noise_scale(errors)
            weighted = basis.T * (reach / np.maximum(np.abs(errors), reach))
            errors = errors - basis @ np.linalg.solve(weighted @ basis, weighted @ errors)
        return errors

    @cached_property
    def curves(self) -> list[Curves]:
        """The functions of each tested lag."""
        return [*map(Curves, self.table.past.T)]

    def take(self, which: Integers) -> "Regression":
        """The same fit on some of the rows."""
        if len(which) == len(self.terms):
            return self
        volatility = None if self.volatility is None else self.volatility[which]
        parts = self.table.take(which), self.predictions[which], self.terms[which]
        return Regression(*parts, volatility)


def noise_scale(errors: Floats) -> float:
    """A robust standard deviation that doesn't vanish when most of the errors are alike."""
    ascending = np.sort(errors)
    return float(
        max(robust_scale(ascending), np.abs(errors - ascending[len(errors) // 2]).mean() / 2)
    )
