"""A weighted sum of terms, in the form in which it is computed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lagspace.models import least_squares
from lagspace.models._recursion import iterate
from lagspace.models.terms import RELATIONS, Term, centred, linear_terms, term_values
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import Lag
from lagspace.series.recording import LagTable, Recording


class Equation(NamedTuple):
    """y = weights[0] + Σ weights[j] terms[j - 1]."""

    lags: tuple[Lag, ...]
    terms: tuple[Term, ...]
    weights: Floats
    #: From the weights to the coefficients of the terms as they were written.
    conversion: Floats

    @classmethod
    def fit(cls, terms: Sequence[Term], table: LagTable) -> "Equation":
        """By least squares, about the lags' means, so that no offset costs accuracy."""
        centres = dict(zip(table.lags, table.past.mean(axis=0).tolist(), strict=True))
        # A line needs no centring, and its lags are then their own design.
        straight = tuple(terms) == linear_terms(table.lags)
        moved, conversion = (
            (tuple(terms), np.eye(len(terms) + 1)) if straight else centred(terms, centres)
        )
        equation = cls(table.lags, moved, np.zeros(0), conversion)
        weights = np.append(*least_squares.solve(equation.design(table.past), table.target))
        return equation._replace(weights=weights)

    def design(self, past: Floats) -> Floats:
        """The terms' values, (..., row, term), from the lags', (..., row, lag)."""
        straight = self.terms == linear_terms(self.lags)
        return past if straight else term_values(self.terms, self.lags, past)

    def __call__(self, past: Floats) -> Floats:
        """y for each row of `past`."""
        values: Floats = self.weights[0] + self.design(past) @ self.weights[1:]
        return values

    def iterate(
        self, recording: Recording, times: Integers, shocks: Floats, floor: float
    ) -> Floats:
        """Series, (batch, time), in which each of `times` is y plus a shock, or else `floor`."""
        names = sorted({lag.channel for lag in self.lags if lag.is_driver})
        series = np.tile(recording.values, (len(shocks), 1))
        drivers = np.reshape([recording.channel(name) for name in names], (-1, series.shape[1]))
        factors = [
            (
                names.index(lag.channel) if lag.is_driver else -1,
                lag.steps,
                list(RELATIONS).index(relation),
                k == len(term),
            )
            for term in self.terms
            for k, (lag, relation, _) in enumerate(term, 1)
        ]
        values = np.array([factor.value for term in self.terms for factor in term], float)
        codes = np.array(factors, np.intc).reshape(-1, 4)
        iterate(series, drivers, times, shocks, self.weights, codes, values, floor)
        return series
