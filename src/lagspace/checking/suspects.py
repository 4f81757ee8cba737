"""What a model may have missed: a lag, a pair of lags, a trend, a change, a difference of trials.

Each suspect has tests that detect it, and forms that it could take if it were added to the model.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lagspace.checking._cuts import spanned
from lagspace.checking.curves import Curves
from lagspace.checking.scores import orthonormal, widened
from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Integers
from lagspace.series.bins import bin_means
from lagspace.series.lags import Lag
from lagspace.series.patterns import harmonics

#: A change is sought at the ends of so many equal stretches, and then dated to the row.
STRETCHES = 8
#: The best of many cuts, or of many pairs, gains about as much by chance as so many more terms.
SEARCHED = 2
LEAST_ROWS_BESIDE_A_CUT = 5


class Form(NamedTuple):
    """Terms that would explain a fault."""

    #: (term, row)
    terms: Floats
    #: The parameters spent, if that isn't one a term.
    freedom: int | None = None
    #: The row that marks when, or in which trial.
    row: int | None = None
    #: What to report as its size, if not its effect.
    size: float | None = None


class Suspect(ABC):
    """A possible fault in the mean."""

    kind: str
    lags: tuple[Lag, ...] = ()
    #: Whether a model's lags can absorb it, so that it shows only in other suspects' tests.
    hides = False

    @abstractmethod
    def tests(self) -> Iterator[tuple[Floats, float]]:
        """Directions, (direction, row), each set with its share of the suspect's weight."""

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        """The forms that it could take, given what the model's terms in `basis` leave."""
        return [Form(directions) for directions, _ in self.tests()]


class OneLag(Suspect):
    kind = "lag"

    def __init__(self, lag: Lag, curves: Curves) -> None:
        self.lags, self.curves = (lag,), curves

    def tests(self) -> Iterator[tuple[Floats, float]]:
        # A driver's effect is most often a line. The series' own lines are mostly fitted already.
        shares = (0.5, 0.3, 0.2) if self.lags[0].is_driver else (0.3, 0.35, 0.35)
        curves = self.curves.straight, self.curves.smooth, self.curves.rough
        yield from zip(curves, shares, strict=True)

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        values = self.curves.values
        row = best_cut(values, basis[:, :1].T, residuals, basis[:, :1])
        step = Form(1.0 * (values[np.newaxis] >= values[row]), 1 + SEARCHED)
        return [*super().forms(residuals, basis), step]


class TwoLags(Suspect):
    kind = "pair"

    def __init__(self, lags: tuple[Lag, Lag], first: Curves, second: Curves) -> None:
        self.lags, self.first, self.second = lags, first, second

    def tests(self) -> Iterator[tuple[Floats, float]]:
        yield self.first.times(self.second, 1), 0.6
        yield self.first.times(self.second, 2), 0.4

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        products = [self.first.times(self.second, degree) for degree in (1, 2, 3)]
        products.append(self.first.straight * self.second.straight)
        return [Form(terms, len(terms) + SEARCHED) for terms in products]


@dataclass
class Trend(Suspect):
    kind, hides = "trend", True
    elapsed: Integers

    def tests(self) -> Iterator[tuple[Floats, float]]:
        yield self.elapsed[np.newaxis] - self.elapsed.mean(), 1

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        powers = np.cumprod([self.elapsed - self.elapsed.mean()] * 3, axis=0)
        return [Form(powers[:degree]) for degree in (1, 2, 3)]


@dataclass
class Season(Suspect):
    kind = "season"
    times: Integers
    period: float

    def tests(self) -> Iterator[tuple[Floats, float]]:
        yield harmonics(self.times, self.period, 1), 1

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        waves = (harmonics(self.times, self.period, count) for count in (1, 2, 4))
        return [Form(terms, len(terms) + 1, size=self.period) for terms in waves]


@dataclass
class Change(Suspect):
    """From some time on, other coefficients for the `regressors`, (regressor, row)."""

    kind, hides = "dynamics", True
    elapsed: Integers
    regressors: Floats

    def tests(self) -> Iterator[tuple[Floats, float]]:
        sizes = {1, len(self.regressors)}
        for cut in np.quantile(self.elapsed, np.arange(1, STRETCHES) / STRETCHES):
            step = (self.elapsed > cut) - np.mean(self.elapsed > cut)
            for size in sizes:
                yield step * self.regressors[:size], 1 / (STRETCHES - 1) / len(sizes)

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        row = best_cut(self.elapsed, orthonormal(self.regressors, basis[:, :0]), residuals, basis)
        terms = self._terms(self.elapsed - self.elapsed[row])
        return [Form(terms[:size], size + SEARCHED, row) for size in range(1, len(terms) + 1)]

    def _terms(self, since: Integers) -> Floats:
        return np.vstack([(since >= 0) * self.regressors, since >= 0])


class Shift(Change):
    """From some time on, another level."""

    kind = "level"

    def __init__(self, elapsed: Integers) -> None:
        super().__init__(elapsed, np.ones((1, len(elapsed))))

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        """One shift; or two, as when the level comes back."""
        *shorter, first = super().forms(residuals, basis)
        wider = widened(basis, first.terms)
        second = super().forms(least_squares.beyond(residuals, wider), wider)[-1]
        terms, row = (
            np.vstack([first.terms[:2], second.terms[:2]]),
            min(first.row or 0, second.row or 0),
        )
        return [*shorter, first, Form(terms, len(terms) + 2 * SEARCHED, row)]

    def _terms(self, since: Integers) -> Floats:
        """For a few rows the lags still hold the old level, so those get terms of their own."""
        return np.vstack([since >= 0, since == np.c_[:3]]).astype(float)


@dataclass
class Trials(Suspect):
    """In each trial, its own coefficient for a `regressor`."""

    hides = True
    kind: str
    trials: Integers
    regressor: Floats
    residuals: Floats

    def tests(self) -> Iterator[tuple[Floats, float]]:
        # A trial's whole mean holds its later shocks, which biases the test (Nickell, 1981), so
        # the direction is the trial's coefficient as its earlier rows alone estimate it.
        starts = self.trials.searchsorted(self.trials)
        sums = np.cumsum([self.regressor * self.residuals, self.regressor**2], axis=1)
        sums = np.column_stack([[0, 0], sums[:, :-1]])
        scores, squares = sums - sums[:, starts]
        yield (self.regressor * scores / (squares + 5 * np.mean(self.regressor**2)))[None], 1

    def forms(self, residuals: Floats, basis: Floats) -> list[Form]:
        # These few columns fit exactly as a term for each trial would (Mundlak, 1978).
        squares = np.maximum(bin_means(self.regressor**2, self.trials), 1e-100)
        slopes = np.array(
            [bin_means(self.regressor * each, self.trials) for each in (residuals, *basis.T)]
        )
        terms = self.regressor * (slopes / squares)[:, self.trials]
        odd = np.argmax(np.bincount(self.trials, terms[0] ** 2))
        count = len(np.unique(self.trials))
        row, alone = int(self.trials.searchsorted(odd)), self.regressor * (self.trials == odd)
        return [Form(terms, count - 1, row), Form(alone[np.newaxis], 1 + SEARCHED, row)]


def best_cut(keys: Floats | Integers, regressors: Floats, residuals: Floats, basis: Floats) -> int:
    """The row from whose key on other coefficients for the orthonormal regressors gain most."""
    # Of rows at one time the first is wanted. Of tied values any will do, which sorts faster.
    order = keys.argsort(stable=keys.dtype.kind == "i")
    gains, margin = np.zeros(len(keys)), LEAST_ROWS_BESIDE_A_CUT
    basis, ordered = np.ascontiguousarray(basis.T), residuals[order]
    for regressor in regressors.take(order, axis=1):
        # What least squares gains from the regressor up to each row: a score over its variance.
        variances = (regressor**2).cumsum() - spanned(basis, order, regressor)
        gains += (regressor * ordered).cumsum() ** 2 / np.maximum(variances, 1e-9)
    # The median of the likelihood errs less than its peak. Tied rows can't be parted.
    gains, parted = gains[margin - 1 : -margin], np.diff(keys[order])[margin - 1 : 1 - margin] > 0
    gains = np.where(parted, gains, 0)
    noise = max(residuals @ residuals - gains.max(), 1e-9 * gains.max(), 1e-300) / len(keys)
    likelihoods = (np.exp((gains - gains.max()) / (2 * noise)) * parted).cumsum()
    return int(order[margin + likelihoods.searchsorted(likelihoods[-1] / 2)])
