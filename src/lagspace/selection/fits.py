"""Least-squares fits of sets of terms to one lag table, and which of two is the better."""

from collections.abc import Iterable, Sequence
from functools import cache
from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dnrm2
from scipy.linalg.lapack import dgeqrf, dtrtri

from lagspace.models.least_squares import basis, beyond
from lagspace.models.terms import Term, term_values
from lagspace.runtime.types import Floats
from lagspace.selection.charges import Charges
from lagspace.series.recording import LagTable
from lagspace.series.scale import EPSILON

#: A column is in a model already if less than this share of its squared length is new.
NEW = 1e-11
#: Costs that differ by less are equal.
TIE = 1e-4
#: A term that rests on fewer rows than this, in effect, could fit them whatever they were.
LEAST_ROWS = 2.5


class Fit(NamedTuple):
    """Some terms, fitted beside the intercept and any fixed columns."""

    terms: tuple[Term, ...]
    #: n ln(RSS), and the terms' charges.
    deviance: float
    charge: float
    #: The residual sum of squares, and no less than round-off leaves.
    rss: float
    #: The inverse of R, and Q'y, where QR is what the fixed columns leave of the terms.
    inverse: Floats
    projection: Floats
    #: For each term, the direction in Q that only it spans.
    freed: Floats

    @property
    def cost(self) -> float:
        """What a search lowers."""
        return self.deviance + self.charge


class Fits:
    """The fits to a table. `fixed`, (row, column), are in every model, at no charge."""

    def __init__(self, table: LagTable, fixed: Floats | None = None, rate: float = 1) -> None:
        self.table, self.rows = table, len(table.target)
        self.charges = Charges(table, rate)
        centred = table.target - table.target.mean()
        round_off = self.rows * (16 * EPSILON * np.abs(table.target).max()) ** 2
        self.floor = max(1e-20 * (centred @ centred), round_off, 1e-300)
        #: Orthonormal rows. They are taken out of the target and each term once (Frisch and Waugh).
        self.fixed = np.full((1, self.rows), self.rows**-0.5) if fixed is None else basis(fixed).T
        self.target = beyond(centred, self.fixed.T)
        self._freedom = 1 - np.einsum("ij,ij->j", self.fixed, self.fixed)
        self._columns: dict[Term, Floats] = {}
        self._fits: dict[tuple[Term, ...], Fit] = {}

    def fit(self, terms: Iterable[Term]) -> Fit:
        """The fit of some terms, without any that the earlier ones make up."""
        terms = tuple(terms)
        if terms not in self._fits:
            self._fits[terms] = self._solved(terms)
        return self._fits[terms]

    def _solved(self, terms: tuple[Term, ...]) -> Fit:
        # On a few hundred rows, numpy's wrappers take five times as long as LAPACK's work.
        columns = np.array([*map(self.column, terms), self.target]).T
        size = columns.shape[1]
        triangle = dgeqrf(columns, overwrite_a=True)[0][:size] * _upper(size)
        new = triangle.diagonal()[:-1] ** 2 > NEW
        if not new.all():
            return self.fit(without(terms, int(new.argmin())))
        rss = triangle[-1, -1] ** 2 + self.floor
        inverse = dtrtri(triangle[:-1, :-1])[0] if terms else np.empty((0, 0))
        freed = inverse / np.sqrt((inverse * inverse).sum(axis=1, keepdims=True))
        deviance, charge = self.rows * log(rss), self.charges.of_model(terms)
        return Fit(terms, deviance, charge, rss, inverse, triangle[:-1, -1], freed)

    def column(self, term: Term) -> Floats:
        """What the fixed columns leave of a term's values, once centred and of unit length."""
        if term not in self._columns:
            column = term_values([term], self.table.lags, self.table.past)[:, 0]
            mean = column.sum() / self.rows
            column -= mean
            length = dnrm2(column)
            column *= 1 / length if length > 1e-13 * abs(mean) else 0
            self._columns[term] = beyond(column, self.fixed.T)
        return self._columns[term]

    def design(self, terms: Sequence[Term]) -> Floats:
        """The terms' columns, (term, row)."""
        return np.array([*map(self.column, terms)]).reshape(-1, self.rows)

    def span(self, fit: Fit) -> Floats:
        """Orthonormal columns, (column, row), that span what the terms add to the fixed ones."""
        return fit.inverse.T @ self.design(fit.terms)

    def residuals(self, fit: Fit) -> Floats:
        """What a fit leaves."""
        fitted: Floats = fit.inverse @ fit.projection @ self.design(fit.terms)
        return self.target - fitted

    def is_better(self, new: Fit, old: Fit) -> bool:
        """Whether one model is to be preferred to another.

        The dearer must pay for itself by the noise where the two differ, as a sandwich test does.
        Otherwise a few wild rows, or a volatile stretch, would buy terms.
        """
        if new.charge < old.charge - TIE:
            return not self.is_better(old, new)
        if new.cost > old.cost - TIE:
            return False
        span = self.span(new)
        residuals = self.target - new.projection @ span
        change = (self.residuals(old) - residuals) ** 2 / old.rss
        if new.charge > old.charge + TIE and change.sum() ** 2 < LEAST_ROWS * (change @ change):
            return False
        left_out = residuals / np.maximum(self._freedom - np.einsum("ij,ij->j", span, span), 1e-6)
        noise = left_out**2 @ change / (change.sum() or 1)
        inflation = max(1, noise * self.rows / new.rss)
        return bool(old.deviance - new.deviance > inflation * (new.charge - old.charge))


def without(terms: tuple[Term, ...], position: int) -> tuple[Term, ...]:
    """All the terms but one. Any position past the end drops none."""
    return terms[:position] + terms[position + 1 :]


@cache
def _upper(size: int) -> Floats:
    return np.tri(size).T
