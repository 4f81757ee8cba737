"""The terms that a search may add, known only by their inner products with any column.

Each family of terms is an outer product, so one small matrix product, or one pass over the rows,
gives all its inner products at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations_with_replacement, pairwise
from typing import Protocol

import numpy as np

from lagspace.models.terms import MINUS, Factor, Term, product
from lagspace.runtime.types import Floats, Integers
from lagspace.selection._terms import moments
from lagspace.selection.charges import Charges
from lagspace.series.recording import LagTable

SIDES = (">", "<=")
#: Zero means nothing to a channel that is this many standard deviations from it.
FAR = 10


@dataclass(frozen=True)
class Vocabulary:
    """Which terms a search may use, and how freely."""

    #: The most lags in a product.
    degree: int = 3
    #: Steps and hinges in one lag, and a step times any lag, as in a threshold autoregression.
    thresholds: bool = True
    #: Only this many lags, the first in the table, have nonlinear terms. None means all.
    curved: int | None = None
    #: Whether the series' zero is arbitrary, as on a log scale, so that products don't use it.
    centred: bool = False
    #: The most terms in a model, and the share of the usual charges that they pay.
    most: int = 30
    rate: float = 1


class Variables:
    """The lags that nonlinear terms are made of, in units that keep their powers in range."""

    def __init__(self, table: LagTable, vocabulary: Vocabulary) -> None:
        count = vocabulary.curved
        self.lags, self.raw = table.lags[:count], np.ascontiguousarray(table.past[:, :count].T)
        self.centres, self.spreads = self.raw.mean(axis=1), self.raw.std(axis=1)
        self.spreads[self.spreads == 0] = 1
        origins: dict[str, float] = {}
        for lag, centre, spread in zip(self.lags, self.centres, self.spreads, strict=True):
            far = abs(centre) > FAR * spread or (vocabulary.centred and not lag.is_driver)
            origins.setdefault(lag.channel, _roundest(float(centre), spread) if far else 0.0)
        #: What stands for each lag in a product.
        self.factors = [Factor(lag, MINUS, origins[lag.channel]) for lag in self.lags]
        shifts = np.array([factor.value for factor in self.factors])
        #: (row, lag)
        self.values = np.ascontiguousarray((self.raw.T - shifts) / self.spreads)


class Family(Protocol):
    """Terms of one form. Their columns may each be scaled by any constant."""

    #: (kind, term): what each costs. The search tries the best term of every kind.
    charges: Floats
    #: Each column's squared length.
    norms: Floats

    def products(self, column: Floats) -> Floats:
        """Each term's inner product with a column."""

    def term(self, position: int) -> Term:
        """One of the terms."""


class Linear:
    """Each lag alone."""

    def __init__(self, table: LagTable, charges: Charges) -> None:
        self.lags, self.columns = table.lags, (table.past - table.past.mean(axis=0)).T
        self.norms: Floats = np.einsum("ij,ij->i", self.columns, self.columns)
        self.charges = charges.term + charges.of_lags(self.lags)[np.newaxis]

    def products(self, column: Floats) -> Floats:
        return np.array(self.columns @ column)

    def term(self, position: int) -> Term:
        return (Factor(self.lags[position]),)


class Monomials:
    """The products of `degree` lags: each product of one fewer, times a lag."""

    def __init__(self, variables: Variables, degree: int, charges: Charges) -> None:
        self.factors, self.right = variables.factors, variables.values
        self.members, self.kept = _monomials(len(self.factors), degree)
        columns = np.ascontiguousarray(self.right.T)
        self.left = columns[self.members[:, 0]]
        for member in self.members.T[1:]:
            self.left *= columns[member]
        self.norms: Floats = (self.left**2 @ self.right**2).take(self.kept)
        each = charges.of_lags(variables.lags)
        outer = each[self.members].sum(axis=1, keepdims=True) + each
        self.charges = charges.curve + outer.take(self.kept)[np.newaxis]

    def products(self, column: Floats) -> Floats:
        return np.take(self.left @ (self.right * column[:, np.newaxis]), self.kept)

    def term(self, position: int) -> Term:
        left, right = divmod(self.kept[position], len(self.factors))
        return product(self.factors[k] for k in [*self.members[left], right])


class Thresholds:
    """Steps and hinges; or if `switching`, a step times a lag.

    `cuts` has a row, ascending, for each of the variables at the positions `which`.
    """

    def __init__(
        self,
        variables: Variables,
        which: Sequence[int],
        cuts: Floats,
        switching: bool,
        charges: Charges,
        places: Floats,
    ) -> None:
        self.variables, self.which, self.cuts, self.switching = variables, which, cuts, switching
        raw, centres = variables.raw[which], variables.centres[which, np.newaxis]
        spreads = variables.spreads[which, np.newaxis]
        bins = np.array([*map(np.searchsorted, cuts, raw)], np.intc)
        self.binned = bins, (raw - centres) / spreads, (cuts - centres) / spreads
        ones, powers = np.ones(raw.shape[1]), 1 if switching else 2
        self.partners = variables.values if switching else ones[:, np.newaxis]
        squares = moments(*self.binned, ones, self.partners**2, 2 * powers - 1)[::2]
        self.shape, self.norms = squares.shape, squares.ravel()
        partners = charges.of_lags(variables.lags) if switching else 0
        above = moments(*self.binned, ones / len(ones), ones[:, np.newaxis], 1)[0, :, :, 0, 0]
        each = (places[:, None, None] + charges.of_sides(above))[..., np.newaxis] + partners
        self.charges = np.broadcast_to(each, self.shape).reshape(powers, -1)

    def products(self, column: Floats) -> Floats:
        return moments(*self.binned, column, self.partners, self.shape[0]).ravel()

    def term(self, position: int) -> Term:
        power, k, b, side, partner = map(int, np.unravel_index(position, self.shape))
        lag, cut = self.variables.lags[self.which[k]], float(self.cuts[k, b])
        factors = [Factor(lag, SIDES[side], cut), *[Factor(lag, MINUS, cut)] * power]
        return product(factors + [self.variables.factors[partner]] * self.switching)


class Library:
    """Families of terms end to end, with the inner products that have been asked for."""

    def __init__(self, families: Sequence[Family], fixed: Floats, target: Floats) -> None:
        self.families = families
        self.norms = np.concatenate([family.norms for family in families])
        self.charges = np.concatenate([family.charges.ravel() for family in families])
        #: What each charge multiplies the residual sum of squares by.
        self.penalties = np.exp(self.charges / len(target))
        ends = [*accumulate(len(kind) for family in families for kind in family.charges)]
        self.kinds = [slice(*pair) for pair in pairwise([0, *ends]) if pair[1] > pair[0]]
        #: The squared length that the fixed columns leave of each term.
        self.unfixed = self.norms - sum(self.products(column) ** 2 for column in fixed)
        self.target = self.products(target)
        self.known: dict[Term, Floats] = {}

    def products(self, column: Floats) -> Floats:
        """Each term's inner product with a column."""
        return np.concatenate([family.products(column) for family in self.families])

    def term(self, position: int) -> Term:
        """One of the terms."""
        for family in self.families:
            if position < len(family.norms):
                break
            position -= len(family.norms)
        return family.term(position)


def decimals(size: float) -> int:
    """The decimal place of a number's first digit: 0 for 3, and 2 for 0.03."""
    return -int(np.floor(np.log10(size)))


def _roundest(value: float, slack: float) -> float:
    coarse, fine = (round(value, decimals(slack) - k) for k in (1, 0))
    return coarse if abs(coarse - value) < slack else fine


@cache
def _monomials(lags: int, degree: int) -> tuple[Integers, Integers]:
    """The products of one lag fewer, and where their ascending extensions are in the outer."""
    members = np.array([*combinations_with_replacement(range(lags), degree - 1)])
    return members, np.flatnonzero(members[:, -1:] <= np.arange(lags))
