"""One channel as a target: its likely parents, and what each other channel adds to them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from lagspace.checking.curves import Curves
from lagspace.checking.mean import explain
from lagspace.checking.scores import WANDER, orthonormal, slowness, widened
from lagspace.checking.suspects import Trials
from lagspace.links.sources import ANOMALY, CHANGE, PRODUCT, Inflow, SourceLag, Sources
from lagspace.models import least_squares
from lagspace.models.terms import Term, lags_of, term_values
from lagspace.runtime.types import Floats, Seed
from lagspace.selection.library import Vocabulary
from lagspace.selection.terms import TermSearch
from lagspace.series.lags import SERIES, Lag
from lagspace.series.recording import Recording

#: A spare parent costs a little power, and a missed one makes false links, so terms come cheap.
VOCABULARY = Vocabulary(degree=2, thresholds=False, rate=0.6, most=12)
#: Up to this many lags, products of three are searched too. Their number grows as the cube.
CUBIC_LAGS = 35
#: The target's own past is read this many lags further back than the sources'.
EXTRA_OWN_LAGS = 2
#: A lag that the search missed becomes a parent at this p-value, over all the sources.
MISSED, MOST_MISSED = 0.05, 4
#: A source that explains this share of what the other parents leave may be standing in for a rival.
STRONG = 0.2
LEAST_ROWS = 30


class Target:
    """The series of a recording, with the other channels as its drivers."""

    def __init__(
        self, recording: Recording, steps: Sequence[int], timed: Floats, max_rows: int | None
    ) -> None:
        """`timed`, (function, time), are functions of time that every fit includes."""
        further = [max(steps) + k * min(steps) for k in range(1, EXTRA_OWN_LAGS + 1)]
        further = [k for k in further if k < recording.elapsed.max() // 3]
        self.own = [Lag(SERIES, k) for k in (*sorted(steps), *further)]
        self.sources = {name: [Lag(name, k) for k in steps] for name in recording.drivers}
        self.lags = [*self.own, *(lag for lags in self.sources.values() for lag in lags)]
        self.recording, self.timed, self.max_rows = recording, timed, max_rows
        # The last known value is still part of the past, so a gap in a mere suspect costs no row.
        self.held = recording.including({k: _held(v) for k, v in recording.channels.items()})
        self.terms: Sequence[Term] = ()
        self._times = np.empty(0, np.intp)

    def inflows(self, n_resamples: int, level: float, rng: Seed) -> dict[str, Inflow]:
        """Each source, tested on what the target's own past and its other parents leave."""
        self._adopt(self.own[:1])
        # Wandering channels explain each other by chance, so their terms must pay more.
        rate = VOCABULARY.rate * (1 + WANDER * slowness(self.table.target))
        vocabulary = replace(VOCABULARY, rate=rate, degree=3 if len(self.lags) <= CUBIC_LAGS else 2)
        search = TermSearch(self.table, vocabulary, self._basis([])[:, 1:])
        self.terms = search.best()[-1].terms
        self._adopt([self.own[0], *lags_of(self.terms)])
        for name in self._drivers():
            self._challenge(name)
        for spare in reversed(range(MOST_MISSED + 1)):
            rest = self._tested(self._others())
            if not spare or rest.evidence.max(initial=0) < math.log(len(self.sources) / MISSED):
                break
            self._adopt([*self.parents, *rest.suspects[int(rest.evidence.argmax())].lags])
        channels = self._drivers()
        found = rest.inflows(self.sources.keys() - channels, n_resamples, level, rng)
        for name in channels:
            found |= self._tested(self.sources[name]).inflows([name], n_resamples, level, rng)
        return {name: found[name] for name in self.sources}

    def _drivers(self) -> list[str]:
        """The sources that have a lag among the parents."""
        return [name for name in self.sources if name in {lag.channel for lag in self.parents}]

    def _others(self) -> list[Lag]:
        """The sources' lags that aren't parents."""
        return [lag for lag in self.lags[len(self.own) :] if lag not in self.parents]

    def _challenge(self, name: str) -> None:
        """Let another source's curve replace a strong parent, or join it if it does nearly as well.

        With little noise, a sibling is a ready-made copy of their parent's curve. The search takes
        the copy, and no test of the parent alone then shows what it missed.
        """
        kept = [lag for lag in self.parents if lag.channel != name]
        rivals, basis = [lag for lag in self._others() if lag.channel != name], self._basis(kept)
        without, present = self._error(basis), self._error(self._basis(self.parents))
        if rivals and present < (1 - STRONG) * without:
            errors = [self._error(basis, self.curves(lag).waves) for lag in rivals]
            if min(errors) < (without + present) / 2:
                rival = rivals[int(np.argmin(errors))]
                self._adopt([*(kept if min(errors) < present else self.parents), rival])

    def _error(self, basis: Floats, terms: Floats | None = None) -> float:
        """The generalised cross-validation error of a fit, perhaps with further terms."""
        if terms is not None:
            basis = widened(basis, terms)
        return float(np.sum(self._residuals(basis) ** 2) / max(len(basis) - len(basis.T), 1) ** 2)

    def _residuals(self, basis: Floats) -> Floats:
        return least_squares.beyond(self.table.target - self.table.target.mean(), basis)

    def _adopt(self, parents: Sequence[Lag]) -> None:
        """Take some lags as the parents, and keep to the rows where they were all observed."""
        self.parents = list(dict.fromkeys(parents))
        least = max(LEAST_ROWS, 2 * len(self.own))
        times = self.held.times(self.lags, least)
        times = np.intersect1d(times, self.recording.times(self.parents, least), True)
        times = times[self.recording.thinned(times, self.max_rows)]
        if np.array_equal(times, self._times):
            return
        self.table = table = self.held.table(self.lags, times)
        self._times = times
        self.curves = cache(lambda lag: Curves(table.past[:, table.lags.index(lag)]))
        timed = least_squares.basis(self.timed[:, table.times].T)
        #: A source may act through its departure from its trends and seasons.
        self.anomalies = cache(
            lambda lag: Curves(least_squares.beyond(self.curves(lag).straight[0], timed))
        )

    def _tested(self, lags: Sequence[Lag]) -> Sources:
        basis = self._basis([lag for lag in self.parents if lag not in lags])
        share = len(self.sources) / (len(self.lags) - len(self.own))
        return Sources([*map(self._suspect, lags)], share, self.table.target, basis)

    def _suspect(self, lag: Lag) -> SourceLag:
        """A lag, with its products with the parents and its change since the lag before."""
        curves, terms = self.curves(lag), [term for term in self.terms if lag in lags_of([term])]
        # What the search picked from among all the lags pays for that choice.
        picked, last = 1 / len(self.lags), self.own[0]
        joint = [
            (curves.times(self.curves(each), 1), PRODUCT * (1 if each == last else picked))
            for each in self.parents
            if each == last or (each != lag and each in lags_of(terms))
        ]
        if len(self.timed):
            joint.append((self.anomalies(lag).smooth, ANOMALY))
        triples = [term for term in terms if len(term) == 3 and len(lags_of([term])) > 1]
        joint += [(self._values([term]), PRODUCT * picked**2) for term in triples]
        for earlier in sorted(k for k in self.sources[lag.channel] if k.steps > lag.steps)[:1]:
            joint.append((curves.values - self.curves(earlier).values[np.newaxis], CHANGE))
        return SourceLag(lag, curves, joint, self._values(terms))

    def _values(self, terms: Sequence[Term]) -> Floats:
        values = term_values(terms, self.table.lags, self.table.past)
        centred: Floats = (values - values.mean(axis=0)).T
        return centred

    def _basis(self, parents: Sequence[Lag]) -> Floats:
        """A fit to some parents, richer than the search's so that little is left of them."""
        table, curves = self.table, [*map(self.curves, parents)]
        curves += [self.anomalies(lag) for lag in parents if lag.is_driver and len(self.timed)]
        terms = self._values([term for term in self.terms if set(lags_of([term])) <= set(parents)])
        lines = [self.curves(lag).straight for lag in (*self.own, *parents)]
        columns = np.vstack([self.timed[:, table.times], terms, *lines])
        residuals = self._residuals(basis := least_squares.basis(columns.T))
        # Each further set of terms joins if Akaike's criterion prefers it.
        for terms in (
            [each.smooth for each in curves]
            + [each.rough for each in curves]
            + [each.waves for each in curves]
        ):
            directions = orthonormal(terms, basis)
            scores = directions @ residuals
            has_room = 3 * len(basis.T) < len(basis)
            if has_room and scores @ scores > 2 * len(scores) * residuals.var():
                basis = np.vstack([basis.T, directions]).T
                residuals = residuals - scores @ directions
        trials = Trials(
            "trials", self.recording.trials[table.times], np.ones(len(basis)), residuals
        )
        if len(self.recording.places) > 1 and residuals.any():
            merit, form, *_ = explain(trials, residuals, basis)
            if merit > -0.5 * math.log(len(basis)) * (form.freedom or 0):
                basis = widened(basis, form.terms)
        return basis


def _held(values: Floats) -> Floats:
    if not np.isnan(values).any():
        return values
    return np.asarray(pd.Series(values).ffill().fillna(np.nanmedian(values)), float)
