"""One channel as a target: its likely parents, and what each other channel adds to them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from lagspace.checking.curves import Curves
from lagspace.checking.mean import explain
from lagspace.checking.scores import WANDER, orthonormal, slowness
from lagspace.checking.suspects import Trials
from lagspace.links.sources import Inflow, SourceLag, Sources
from lagspace.models import least_squares
from lagspace.models.terms import Term, lags_of, term_values
from lagspace.runtime.types import Floats, Seed
from lagspace.selection.library import Vocabulary
from lagspace.selection.terms import TermSearch
from lagspace.series.lags import SERIES, Lag
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

#: A spare parent costs a little power, and a missed one makes false links, so terms come cheap.
VOCABULARY = Vocabulary(degree=2, thresholds=False, rate=0.6, most=12)
#: The target's own past is read this many lags further back than the sources'.
EXTRA_OWN_LAGS = 2
#: A lag that the search missed becomes a parent at this p-value, over all the sources.
MISSED, MOST_MISSED = 0.05, 4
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

    def inflows(self, n_resamples: int, level: float, rng: Seed) -> dict[str, Inflow]:
        """Each source, tested on what the target's own past and its other parents leave."""
        self._adopt(self.own[:1])
        # Wandering channels explain each other by chance, so their terms must pay more.
        rate = VOCABULARY.rate * (1 + WANDER * slowness(self.table.target))
        search = TermSearch(self.table, replace(VOCABULARY, rate=rate), self._basis([])[:, 1:])
        self.terms = search.best()[-1].terms
        self._adopt([self.own[0], *lags_of(self.terms)])
        for spare in reversed(range(MOST_MISSED + 1)):
            rest = self._tested(
                [lag for lag in self.lags[len(self.own) :] if lag not in self.parents]
            )
            if not spare or rest.evidence.max(initial=0) < math.log(len(self.sources) / MISSED):
                break
            self._adopt([*self.parents, *rest.suspects[int(rest.evidence.argmax())].lags])
        channels = [name for name in self.sources if name in {lag.channel for lag in self.parents}]
        found = rest.inflows(self.sources.keys() - channels, n_resamples, level, rng)
        for name in channels:
            found |= self._tested(self.sources[name]).inflows([name], n_resamples, level, rng)
        return {name: found[name] for name in self.sources}

    def _adopt(self, parents: Sequence[Lag]) -> None:
        """Take some lags as the parents, and keep to the rows where they were all observed."""
        self.parents = list(dict.fromkeys(parents))
        times = self.held.times(self.lags, LEAST_ROWS)
        times = np.intersect1d(times, self.recording.times(self.parents, LEAST_ROWS), True)
        self.table = table = self.held.table(self.lags, times[evenly(len(times), self.max_rows)])
        self.curves = cache(lambda lag: Curves(table.past[:, table.lags.index(lag)]))

    def _tested(self, lags: Sequence[Lag]) -> Sources:
        basis = self._basis([lag for lag in self.parents if lag not in lags])
        share = len(self.sources) / (len(self.lags) - len(self.own))
        return Sources([*map(self._suspect, lags)], share, self.table.target, basis)

    def _suspect(self, lag: Lag) -> SourceLag:
        # Any other partner than the target's last value was picked from among all the lags.
        partners = [
            (self.curves(each), 0.5 / (1 if each == self.own[0] else len(self.lags)))
            for each in self.parents
            if each != lag and (each == self.own[0] or self._meet(lag, each))
        ]
        terms = self._values([term for term in self.terms if lag in lags_of([term])])
        return SourceLag(lag, self.curves(lag), partners, terms)

    def _meet(self, first: Lag, second: Lag) -> bool:
        return any({first, second} <= set(lags_of([term])) for term in self.terms)

    def _values(self, terms: Sequence[Term]) -> Floats:
        values = term_values(terms, self.table.lags, self.table.past)
        centred: Floats = (values - values.mean(axis=0)).T
        return centred

    def _basis(self, parents: Sequence[Lag]) -> Floats:
        """A fit to some parents, richer than the search's so that little is left of them."""
        table, curves = self.table, [*map(self.curves, parents)]
        terms = self._values([term for term in self.terms if set(lags_of([term])) <= set(parents)])
        lines = [self.curves(lag).straight for lag in (*self.own, *parents)]
        columns = np.vstack([self.timed[:, table.times], terms, *lines])
        basis, target = least_squares.basis(columns.T), table.target - table.target.mean()
        residuals = target - basis @ (target @ basis)
        # Each further set of terms joins if Akaike's criterion prefers it.
        for terms in (
            [each.smooth for each in curves]
            + [each.rough for each in curves]
            + [each.waves for each in curves]
        ):
            directions = orthonormal(terms, basis)
            scores = directions @ residuals
            if scores @ scores > 2 * len(scores) * residuals.var() and 3 * len(basis.T) < len(
                basis
            ):
                basis, residuals = (
                    np.vstack([basis.T, directions]).T,
                    residuals - scores @ directions,
                )
        trials = Trials(
            "trials", self.recording.trials[table.times], np.ones(len(basis)), residuals
        )
        if len(self.recording.places) > 1 and residuals.any():
            merit, form, _ = explain(trials, residuals, basis)
            if merit > -0.5 * math.log(len(basis)) * (form.freedom or 0):
                basis = np.vstack([basis.T, orthonormal(form.terms, basis)]).T
        return basis


def _held(values: Floats) -> Floats:
    if not np.isnan(values).any():
        return values
    return np.asarray(pd.Series(values).ffill().fillna(np.nanmedian(values)), float)
