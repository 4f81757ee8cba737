"""Which suspects a check tries, and how it shares its level among them."""

from collections.abc import Collection, Iterator
from itertools import combinations, groupby

import numpy as np

from lagspace.checking.curves import polynomial
from lagspace.checking.regression import Regression
from lagspace.checking.scores import Probe
from lagspace.checking.suspects import (
    Change,
    OneLag,
    Season,
    Shift,
    Suspect,
    Trend,
    Trials,
    TwoLags,
)
from lagspace.runtime.types import Integers
from lagspace.series.lags import Lag, most_recent
from lagspace.series.patterns import strongest_cycle

#: Relative shares of the level. Drivers get most, since a user who names one suspects it.
OWN_LAGS, DRIVERS, PAIRS, CURVED, TIME, TRIALS = 0.55, 4, 0.3, 0.2, 0.15, 0.1
#: Of a channel's share, this much goes to the F test of its most recent lags together.
JOINT = {False: 0.15, True: 0.6}
#: Pairs and F tests take this many of the most recent lags.
RECENT = 12
#: Tsay's tests, which share CURVED: so many of the most recent lags, to so high a degree.
POLYNOMIALS = (2, 2), (2, 3), (4, 2)


class Lineup:
    """The suspects, starting with the tested lags in their order, and their weights.

    Lags that are `excused` are never suspected, alone or with each other. The `cause` of the
    series' spikes was found without their signs, so it can have a share of its own.
    """

    def __init__(
        self,
        regression: Regression,
        trials: Integers,
        elapsed: Integers,
        excused: Collection[Lag],
        cause: Lag | None,
    ) -> None:
        self.regression, self.lags, self.excused = regression, regression.table.lags, excused
        #: Recent lags are more often at fault, so weights fall with these ranks.
        self.depths = 1 + np.unique([lag.steps for lag in self.lags], return_inverse=True)[1]
        entries = [*self._lags(), *self._pairs(), *self._in_time(trials, elapsed)]
        self.suspects = [suspect for suspect, _ in entries]
        self.weights = np.array([weight for _, weight in entries])
        if cause in self.lags and cause not in excused:
            self.weights[self.lags.index(cause)] += self.weights.sum()

    def tests(self) -> Iterator[Probe]:
        """Every suspect's own tests, and then each channel's F test, and Tsay's tests."""
        for k in np.flatnonzero(self.weights).tolist():
            for directions, share in self.suspects[k].tests():
                yield Probe(directions, share * self.weights[k], [k])
        tested = [self.lags.index(lag) for lag in sorted(self.lags) if lag not in self.excused]
        for _, group in groupby(tested, lambda k: self.lags[k].channel):
            members = list(group)
            joint = JOINT[self.lags[members[0]].is_driver]
            straight = np.vstack([self.regression.curves[k].straight for k in members[:RECENT]])
            yield Probe(
                straight, self.weights[members].sum() * joint / (1 - joint), members[:RECENT]
            )
        for count, degree in POLYNOMIALS:
            recent = most_recent(self.lags, count)
            lags = {self.lags[k] for k in recent}
            accused = [
                k for k, each in enumerate(self.suspects) if each.lags and lags >= set(each.lags)
            ]
            if not lags <= set(self.excused):
                terms = polynomial([self.regression.curves[k] for k in recent], degree)
                yield Probe(terms, CURVED / len(POLYNOMIALS), accused)

    def _lags(self) -> Iterator[tuple[Suspect, float]]:
        drivers, priors = np.array([lag.is_driver for lag in self.lags]), self.depths**-0.5
        for lag, curves, prior in zip(self.lags, self.regression.curves, priors, strict=True):
            share = (DRIVERS if lag.is_driver else OWN_LAGS) * (1 - JOINT[lag.is_driver])
            weight = share * prior / priors[drivers == lag.is_driver].sum()
            yield OneLag(lag, curves), 0 if lag in self.excused else weight

    def _pairs(self) -> Iterator[tuple[Suspect, float]]:
        lags, curves = self.lags, self.regression.curves
        pairs = [
            (a, b)
            for a, b in combinations(most_recent(lags, RECENT), 2)
            if lags[a] not in self.excused or lags[b] not in self.excused
        ]
        weights = np.array([1 / (self.depths[a] * self.depths[b]) ** 2 for a, b in pairs])
        for (a, b), weight in zip(pairs, weights / weights.sum(), strict=True):
            yield TwoLags((lags[a], lags[b]), curves[a], curves[b]), PAIRS * weight

    def _in_time(self, trials: Integers, elapsed: Integers) -> Iterator[tuple[Suspect, float]]:
        regression = self.regression
        regressors = np.vstack([regression.curves[k].straight for k in most_recent(self.lags, 3)])
        regressors -= regressors.mean(axis=1, keepdims=True)
        ones, residuals, times = np.ones(len(trials)), regression.residuals, regression.table.times
        cycle = strongest_cycle(residuals, times)
        # The periodogram's peak is the best of many, which the replicates don't search again.
        yield Season(times, cycle.period), 0.1 * TIME / cycle.frequencies
        yield Trend(elapsed), 0.1 * TIME
        yield Shift(elapsed), 0.2 * TIME
        yield Change(elapsed, regressors), 0.6 * TIME
        if trials[-1] > trials[0]:
            yield Trials("trials", trials, ones, residuals), 0.7 * TRIALS
            yield Trials("trial dynamics", trials, regressors[0], residuals), 0.3 * TRIALS
