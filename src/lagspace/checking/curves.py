"""The functions of a lag along which a fault is sought."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.series.scale import robust_scale

#: Cosines of the rank see a curve with up to this many turns.
COSINES = 8


class Curves:
    """One column's straight, smooth and rough functions, each (function, row)."""

    def __init__(self, values: Floats) -> None:
        ascending = np.sort(values)
        self.values = values
        self.straight = (values - ascending[len(values) // 2])[np.newaxis]
        self.straight /= robust_scale(ascending) or 1
        #: Bounded, so that its powers and products aren't ruled by a few rows.
        self.bounded: Floats = np.tanh(self.straight[0] / 2)

    @cached_property
    def smooth(self) -> Floats:
        """A cubic in the bounded value."""
        return np.array([self.bounded, self.bounded**2, self.bounded**2 * self.bounded])

    @property
    def rough(self) -> Floats:
        """Cosines of the rank, with tied values at their mean rank."""
        _, places, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2) / len(places)
        return _cosines(ranks, COSINES).take(places, axis=1)

    @property
    def waves(self) -> Floats:
        """Cosines of the value itself, which follow a curve into tails that have few ranks."""
        shares = (self.values - self.values.min()) / (np.ptp(self.values) or 1)
        return _cosines(shares, 2 * COSINES)

    def times(self, other: "Curves", degree: int) -> Floats:
        """The products of two columns' centred powers, up to a degree in each."""
        a, b = (each.smooth[:degree] for each in (self, other))
        a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
        products: Floats = (a[:, np.newaxis] * b).reshape(degree**2, -1)
        return products


def _cosines(shares: Floats, count: int) -> Floats:
    """cos(k π share), for k from 1 to `count`."""
    return np.asarray(
        np.polynomial.chebyshev.chebvander(np.cos(np.pi * shares), count).T[1:], float
    )


def polynomial(columns: Sequence[Curves], degree: int) -> Floats:
    """The products of two to `degree` bounded values: the directions of Tsay's test."""
    sizes = range(2, degree + 1)
    terms = [term for size in sizes for term in combinations_with_replacement(columns, size)]
    return np.array([math.prod(factor.bounded for factor in term) for term in terms])
