"""The one search for terms: add, drop and swap them while a penalised deviance falls."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations_with_replacement, compress
from math import log

import numpy as np

from lagspace.models.terms import Cut, Factor, Term, cuts_of, is_curved, linear_terms, product
from lagspace.runtime.types import Floats, Ranks
from lagspace.runtime.workers import checkpoint
from lagspace.selection._terms import exchanges
from lagspace.selection.cuts import LEAST_REGIME, best_place, first_cuts, moved
from lagspace.selection.fits import NEW, TIE, Fit, Fits, without
from lagspace.selection.library import Library, Linear, Monomials, Thresholds, Variables, Vocabulary
from lagspace.series.recording import LagTable

ROWS_A_TERM, MOST_STEPS = 5, 90
#: A threshold at a quantile is moved to its best place if it is this near to paying for itself.
PROMISING = 4.0
#: A later climb is given up once it is behind an earlier one, with over this many more terms.
DETOUR = 1
#: Some climbs start from every curve, or both regimes, in this many lags.
NEAREST = 3
#: Swaps reach any rival of a short model, and further starts hardly improve a long one.
SHORT, LONG = 2, 12
EVERYTHING = Vocabulary()


class TermSearch(Fits):
    """The search on one lag table. `fixed`, (row, column), are in every model, at no charge."""

    def __init__(
        self, table: LagTable, vocabulary: Vocabulary = EVERYTHING, fixed: Floats | None = None
    ) -> None:
        super().__init__(table, fixed, vocabulary.rate)
        self.vocabulary, self.variables = vocabulary, Variables(table, vocabulary)
        self.most = min(vocabulary.most, (self.rows - len(self.fixed)) // ROWS_A_TERM)
        self._steps: dict[tuple[frozenset[Term], bool], Fit | None] = {}
        self._shared: dict[Cut, Library] = {}

    def best(self) -> list[Fit]:
        """The path to the best model that is found from several starts."""
        lags, nearest = linear_terms(self.table.lags), self.variables.factors[:NEAREST]
        degrees = range(2, min(self.vocabulary.degree, 3) + 1)
        curves = [product(f) for k in degrees for f in combinations_with_replacement(nearest, k)]
        linear = self._thinned(lags)
        # Thresholds can mimic any curve, so a polynomial gets the first chance.
        best = self.climb(self._thinned([*lags[:NEAREST], *curves]), thresholds=False)
        for start in linear, self.fit(()):
            best = self._rivalled(best, start, thresholds=False)
        if best[-1].rss > 2 * self.floor:
            best += self.climb(best[-1])[1:]
        best = self._rivalled(best, linear, always=True)
        if len(best[-1].terms) > SHORT:
            best = self._rivalled(best, self.fit(()))
        for lag, value in cuts_of(best[-1].terms)[:1]:
            step = Factor(lag, ">", value)
            regimes = [(step,), *((step, factor) for factor in nearest)]
            best = self._rivalled(best, self._thinned([*lags, *regimes]))
        return best

    def climb(self, start: Fit, *, thresholds: bool = True, rival: Fit | None = None) -> list[Fit]:
        """Each model on the way from `start` to one that no step improves."""
        path, seen = [start], {frozenset(start.terms)}
        while len(path) < MOST_STEPS and (fit := self.step(path[-1], thresholds=thresholds)):
            checkpoint()
            lost = rival and len(fit.terms) > len(rival.terms) + DETOUR and fit.cost > rival.cost
            if lost or frozenset(fit.terms) in seen:
                break
            path.append(fit)
            seen.add(frozenset(fit.terms))
        return path

    def step(self, fit: Fit, *, thresholds: bool = True) -> Fit | None:
        """A better model one drop, addition, swap or move of a threshold away, if there is one."""
        key = frozenset(fit.terms), thresholds
        if key not in self._steps:
            better = (new for new in self._neighbours(fit, thresholds) if self.is_better(new, fit))
            self._steps[key] = self._dropped(fit) or next(better, None)
        return self._steps[key]

    def additions(self, fit: Fit, count: int) -> list[Fit]:
        """The model with each of the `count` best terms added, whether or not they pay."""
        forms: dict[object, tuple[float, Term]] = {}
        for library in self._libraries(fit, thresholds=True):
            costs = self._exchanges(fit, library, swaps=False)[0]
            for kind in library.kinds:
                for k in kind.start + np.argsort(costs[kind])[:count]:
                    # A term counts once, however many places or sides its threshold could have.
                    term = library.term(k)
                    form = tuple((factor.lag, factor.is_threshold) for factor in term)
                    forms[form] = min(forms.get(form, (np.inf, ())), (costs[k], term))
        fits = [
            self._placed(fit.terms, term) for _, term in sorted(forms.values())[: count + 2] if term
        ]
        added = [each for each in fits if len(each.terms) > len(fit.terms)]
        return sorted(added, key=lambda each: each.cost)[:count]

    def _rivalled(
        self, best: list[Fit], start: Fit, *, thresholds: bool = True, always: bool = False
    ) -> list[Fit]:
        """The better of a path and that from another start."""
        exact, long = best[-1].rss <= 2 * self.floor, len(best[-1].terms) > LONG
        if exact or (long and not always):
            return best
        path = self.climb(start, thresholds=thresholds, rival=best[-1])
        same = set(path[-1].terms) == set(best[-1].terms)
        return path if not same and self.is_better(path[-1], best[-1]) else best

    def _thinned(self, terms: Sequence[Term]) -> Fit:
        """What is left of many terms once each that doesn't pay is swept out, the worst first."""
        fit = self.fit(terms[: self.rows // 3])
        rows, rss = fit.inverse, fit.rss
        weights, covariance = rows @ fit.projection, rows @ rows.T
        refunds, kept = self.charges.refunds(fit.terms, places=False), np.ones(len(rows), bool)
        for count in range(len(rows), 0, -1):
            losses = weights**2 / np.maximum(covariance.diagonal(), 1e-3)
            changes = np.where(kept, self.rows * np.log1p(losses / rss) - refunds, np.inf)
            if changes[k := changes.argmin()] > 0 and count <= self.most:
                break
            share = covariance[k] / covariance[k, k]
            weights, covariance = (
                weights - share * weights[k],
                covariance - share[:, None] * covariance[k],
            )
            rss, kept[k] = rss + losses[k], False
        return self.fit(compress(fit.terms, kept))

    def _dropped(self, fit: Fit) -> Fit | None:
        """The model without its least useful term, if that is cheaper."""
        losses = self.rows * np.log1p((fit.freed @ fit.projection) ** 2 / fit.rss)
        changes = losses - self.charges.refunds(fit.terms)
        return self.fit(without(fit.terms, int(changes.argmin()))) if (changes < 0).any() else None

    def _neighbours(self, fit: Fit, thresholds: bool) -> Iterator[Fit]:
        """The best addition or swap of each kind, the most promising first; then moved cuts."""
        moves = []
        for library in self._libraries(fit, thresholds):
            costs, out = self._exchanges(fit, library, swaps=True)
            hope = PROMISING if thresholds and library is self._grid else -TIE
            for kind in library.kinds:
                k = kind.start + int(costs[kind].argmin())
                if (change := self.rows * log(costs[k] / fit.rss)) < hope:
                    moves.append((change, without(fit.terms, out[k]), library.term(k)))
        for _, kept, term in sorted(moves):
            yield self._placed(kept, term)
        for cut in cuts_of(fit.terms):
            yield self._moved(fit.terms, cut)
        # A term that paid at first may owe its remaining gain to a few rows.
        for k, term in enumerate(fit.terms):
            if term[0].is_threshold and term[1:]:
                yield self.fit((*without(fit.terms, k), (Factor(term[-1].lag),)))
            if is_curved(term):
                yield self.fit(without(fit.terms, k))

    def _exchanges(self, fit: Fit, library: Library, swaps: bool) -> tuple[Floats, Ranks]:
        """Each candidate's least RSS exp(change in charges / n), and the term that it replaces."""
        for term in fit.terms:
            if term not in library.known:
                library.known[term] = library.products(self.column(term))
        known = np.array([*map(library.known.get, fit.terms)])
        along = fit.inverse.T @ known.reshape(-1, len(library.norms))
        overlaps = library.target - fit.projection @ along
        # The last exchange frees nothing: it is an addition.
        freed, refunds = np.zeros((1, len(along))), np.zeros(1)
        if swaps:
            places = library not in self._shared.values()
            freed = np.concatenate([fit.freed, freed])
            full = -np.inf if len(fit.terms) >= self.most else 0
            refunds = np.array([*self.charges.refunds(fit.terms, places=places), full])
        lost, discounts = freed @ fit.projection, np.exp(-refunds / self.rows)
        costs, out = exchanges(
            along,
            freed @ along,
            library.norms,
            library.unfixed,
            overlaps,
            lost,
            discounts,
            fit.rss,
            self.floor,
            10 * NEW,
        )
        return costs * library.penalties, out

    def _placed(self, kept: tuple[Term, ...], term: Term) -> Fit:
        """The fit with one more term, whose threshold is moved to its best place if it is new."""
        new = [cut for cut in cuts_of([term]) if cut not in cuts_of(kept)]
        return self._moved((*kept, term), new[0]) if new else self.fit((*kept, term))

    def _moved(self, terms: tuple[Term, ...], cut: Cut) -> Fit:
        sharing = [term for term in terms if cut in cuts_of([term])]
        others = self.fit(term for term in terms if term not in sharing)
        span = np.vstack([self.fixed, self.span(others)]).T
        value = best_place(self.table, sharing, cut, span, self.residuals(others), self.floor)
        return others if value is None else self.fit(moved(term, cut, value) for term in terms)

    def _libraries(self, fit: Fit, thresholds: bool) -> list[Library]:
        """The polynomial terms; thresholds at quantiles; and those at the model's own cuts."""
        if not thresholds or self._grid is None:
            return [self._polynomials]
        lags = self.variables.lags
        cuts = [cut for cut in cuts_of(fit.terms) if cut.lag in lags]
        self._shared = {
            cut: self._shared.get(cut)
            or self._thresholds([lags.index(cut.lag)], np.array([[cut.value]]), np.zeros(1))
            for cut in cuts
        }
        return [self._polynomials, self._grid, *self._shared.values()]

    @cached_property
    def _polynomials(self) -> Library:
        degrees = range(2, self.vocabulary.degree + 1) if self.variables.lags else ()
        products = [Monomials(self.variables, degree, self.charges) for degree in degrees]
        return Library([Linear(self.table, self.charges), *products], self.fixed, self.target)

    @cached_property
    def _grid(self) -> Library | None:
        lags = self.variables.lags
        if not (self.vocabulary.thresholds and lags and self.rows >= 3 * LEAST_REGIME):
            return None
        places = np.array([*map(self.charges.of_place, lags)])
        return self._thresholds([*range(len(lags))], first_cuts(self.variables), places)

    def _thresholds(self, which: list[int], cuts: Floats, places: Floats) -> Library:
        families = [
            Thresholds(self.variables, which, cuts, switching, self.charges, places)
            for switching in (False, True)
        ]
        return Library(families, self.fixed, self.target)
