"""A model's residuals on some rows, beside the lags that they are to be tested against."""

from dataclasses import dataclass
from functools import cached_property

from lagspace.models import least_squares
from lagspace.neighbors.columns import Variable
from lagspace.runtime.types import Floats, Integers
from lagspace.series.recording import LagTable
from lagspace.series.scale import is_constant


@dataclass(frozen=True, eq=False)
class Regression:
    """The least-squares fit that the data and every replicate go through alike."""

    #: The target and the tested lags.
    table: LagTable
    #: A polynomial's terms; for any other model, its prediction, which refits offset and slope.
    design: Floats
    #: The model's own standard deviation for each error, if it has one.
    volatility: Floats | None = None

    @cached_property
    def _basis(self) -> Floats:
        varying = [not is_constant(column) for column in self.design.T]
        return least_squares.basis(self.design[:, varying])

    def project(self, values: Floats) -> Floats:
        """The fitted values of (row,) or (batch, row)."""
        return (values @ self._basis) @ self._basis.T

    @property
    def has_slope(self) -> bool:
        """Whether the fitted values vary at all."""
        return len(self._basis.T) > 1

    @cached_property
    def centred(self) -> Floats:
        """The target about its mean."""
        centred: Floats = self.table.target - self.table.target.mean()
        return centred

    @cached_property
    def residuals(self) -> Floats:
        """What the fit leaves."""
        return self.centred - self.project(self.centred)

    @cached_property
    def lag_variables(self) -> list[Variable]:
        """The tested lags, sorted once for all the replicates."""
        return [Variable(column) for column in self.table.past.T]

    def take(self, which: Integers) -> "Regression":
        """The same fit on some of the rows."""
        if len(which) == len(self.design):
            return self
        volatility = None if self.volatility is None else self.volatility[which]
        return Regression(self.table.take(which), self.design[which], volatility)
