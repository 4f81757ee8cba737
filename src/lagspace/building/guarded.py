"""An equation that is not trusted far outside the data that it came from."""

from typing import Self

import numpy as np

from lagspace.models.equation import Equation
from lagspace.models.polynomial import Polynomial
from lagspace.models.terms import linear_terms
from lagspace.runtime.types import Floats
from lagspace.series.recording import LagTable

#: New data may take an equation this many times as far from a line as the training data did.
MARGIN = 1.5


class GuardedPolynomial(Polynomial):
    """A polynomial whose predictions stay near the linear fit on the same lags.

    Powers extrapolate wildly: on an ECG, one odd beat doubled the error of 200,000 predictions.
    The guard changes no prediction of a training row.
    """

    _line: Equation | None = None
    _limits: tuple[float, float]

    def fit_table(self, table: LagTable) -> Self:
        """A new model, fitted to a lag table."""
        return super().fit_table(table)._limited()

    def _limited(self) -> Self:
        straight = linear_terms(self.inputs)
        if self.terms == straight:
            return self
        scaled = self.transform.table(self.training)
        line = Equation.fit(straight, scaled)
        departures = MARGIN * (self._equation(scaled.past) - line(scaled.past))
        return self._with(_line=line, _limits=(departures.min(), departures.max()))

    def _on_scale(self, scaled: Floats) -> Floats:
        values = self._equation(scaled)
        if self._line is None or not self._is_least_squares:
            return values
        line = self._line(scaled)
        return np.array(np.clip(values, line + self._limits[0], line + self._limits[1]))


def guarded(model: Polynomial) -> GuardedPolynomial:
    """A fitted polynomial, with the guard."""
    return GuardedPolynomial("1")._with(**vars(model))._limited()
