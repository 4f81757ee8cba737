"""The terms of an equation: products of lags and of thresholds on them."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np

from lagspace.runtime.arguments import MAX_POINTS, MAX_TERMS, check_integer
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag

MAX_DEGREE = 20
MINUS = "-"
RELATIONS = {
    MINUS: operator.sub,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
}


class Factor(NamedTuple):
    """A lag set against a number: x2 - 3.1, or the threshold x2 > 3.1, which is 1 or 0."""

    lag: Lag
    relation: str = MINUS
    value: float = 0.0

    @property
    def is_threshold(self) -> bool:
        """Whether it is a comparison."""
        return self.relation != MINUS


class Cut(NamedTuple):
    """Where a threshold lies."""

    lag: Lag
    value: float


#: A product, with a factor repeated for each power. A hinge is (x2>3.1)*(x2-3.1).
Term: TypeAlias = tuple[Factor, ...]


def product(factors: Iterable[Factor]) -> Term:
    """The factors in their one order, thresholds first."""
    return tuple(sorted(factors, key=lambda factor: (factor.relation == MINUS, factor)))


def is_curved(term: Term) -> bool:
    """Whether a term is anything but a line in one lag."""
    return len(term) > 1 or term[0].is_threshold


def linear_terms(lags: Iterable[Lag]) -> tuple[Term, ...]:
    """Each lag as a term."""
    return tuple((Factor(lag),) for lag in lags)


def all_terms(lags: Sequence[Lag], degree: int) -> tuple[Term, ...]:
    """Every product of the lags up to `degree`, lowest degree first."""
    degree = check_integer("degree", degree, most=MAX_DEGREE)
    check_integer(
        "the number of terms", comb(len(lags) + degree, degree) - 1, least=0, most=MAX_TERMS
    )
    factors = [Factor(lag) for lag in lags]
    sizes = range(1, degree + 1)
    return tuple(product(each) for k in sizes for each in combinations_with_replacement(factors, k))


def lags_of(terms: Iterable[Term]) -> tuple[Lag, ...]:
    """The lags that some terms read."""
    return tuple(sorted({factor.lag for term in terms for factor in term}))


def cuts_of(terms: Iterable[Term]) -> list[Cut]:
    """The cuts that some terms use, each once."""
    return [*{Cut(f.lag, f.value): None for term in terms for f in term if f.is_threshold}]


def term_values(terms: Sequence[Term], lags: Sequence[Lag], past: Floats) -> Floats:
    """The terms' values, (..., row, term), from those of `lags`, (..., row, lag)."""
    shape = (*past.shape[:-2], len(terms), past.shape[-2])
    check_integer("terms times rows", len(terms) * shape[-1], least=0, most=MAX_POINTS)
    values = np.ones(shape)
    for j, term in enumerate(terms):
        for lag, relation, value in term:
            values[..., j, :] *= RELATIONS[relation](past[..., lags.index(lag)], value)
    return values.swapaxes(-1, -2)


def centred(terms: Sequence[Term], centres: Mapping[Lag, float]) -> tuple[tuple[Term, ...], Floats]:
    """Terms that span the same functions, with their lags measured from `centres`.

    Powers of a lag far from zero are collinear to round-off, and powers about its centre are
    not. A term moves only if the model holds all the lower terms that this takes.

    The matrix turns the new terms' coefficients into the old ones', the intercept first.
    """
    places = {term: j for j, term in enumerate([(), *terms])}

    @cache
    def movable(term: Term) -> bool:
        lower = (term[:k] + term[k + 1 :] for k, f in enumerate(term) if not f.is_threshold)
        return term in places and all(map(movable, lower))

    moved, conversion = [*terms], np.eye(len(places))
    for j, term in enumerate(terms):
        if not movable(term):
            continue
        moved[j] = tuple(
            f if f.is_threshold else Factor(f.lag, MINUS, centres[f.lag]) for f in term
        )
        expansion: dict[Term, float] = {(): 1.0}
        for old, new in zip(term, moved[j], strict=True):  # new = old + (old.value - new.value)
            before, expansion = expansion, {(*part, old): c for part, c in expansion.items()}
            if new != old:
                for part, c in before.items():
                    expansion[part] = expansion.get(part, 0) + c * (old.value - new.value)
        conversion[[places[part] for part in expansion], j + 1] = [*expansion.values()]
    return tuple(moved), conversion
