"""What channels may share without driving each other: trends, shifts of level and seasons."""

import math
from collections.abc import Iterator

import numpy as np

from lagspace.checking.scores import WANDER, orthonormal, slow_part, slowness, widened
from lagspace.checking.suspects import best_cut
from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import Lag, consecutive
from lagspace.series.memory import lagged_products
from lagspace.series.patterns import harmonics, strongest_cycle
from lagspace.series.recording import Recording
from lagspace.series.scale import is_constant

#: A function of time must add to a channel's own past, of so many lags, what noise would add
#: with only this chance.
MEMORY, CHANCE = 2, 0.002
TREND_DEGREES, SHIFTS = (1, 2, 4, 8), 4
#: A sharp season has so many harmonics; or, up to this whole period, a value for each phase.
HARMONICS, LONGEST_PROFILE = (4, 12, 32), 200
#: Functions of time may take one term for so many rows.
ROWS_A_TERM = 6
#: Past this many, each channel adds only its strongest: a long, restless one has no end of shifts.
PLENTY = 84


def functions_of_time(recording: Recording, max_rows: int | None) -> Floats:
    """(function, time): every trend, shift and cycle that some channel shows, by time in the trial.

    All channels then allow for them all, since a season too weak to see in one may be strong in
    another.
    """
    elapsed, room = recording.elapsed, len(recording.present) // ROWS_A_TERM
    # A curve in one drifting walk is a curve in time, which seems to explain any other walk.
    walks = any(slowness(x[~np.isnan(x)]) > 0.5 for x in recording.drivers.values())
    functions = _trend(elapsed, min(TREND_DEGREES[-1], room) if walks else 0)
    for name in recording.drivers:
        lags = consecutive(MEMORY, channel=name)
        times = recording.predictable([Lag(name, 0), *lags])
        if len(times) < 4 * ROWS_A_TERM:
            continue
        times = times[recording.thinned(times, max_rows)]
        values, past = recording.channel(name)[times], recording.past(lags, times)
        while len(functions) < room and not is_constant(values):
            fit = _Fit(values, past, functions, elapsed, times)
            merit, terms = max(fit.options(room - len(functions)), key=lambda each: each[0])
            if merit <= 0:
                break
            functions = np.vstack([functions, terms])
            if len(functions) >= PLENTY:
                break
    return functions


class _Fit:
    """A channel, at some `times`, on its own past and on the functions found so far."""

    def __init__(
        self, values: Floats, past: Floats, functions: Floats, elapsed: Integers, times: Integers
    ) -> None:
        self.elapsed, self.times = elapsed, times
        centred, self.timed = values - values.mean(), least_squares.basis(functions[:, times].T)
        self.basis = widened(self.timed, (past - values.mean()).T)
        #: Lags cancel a strong cycle or shift in the residuals, so it is sought without them too.
        self.unlagged = least_squares.beyond(centred, self.timed)
        self.residuals = least_squares.beyond(centred, self.basis)
        self.wander = slowness(self.unlagged) if self.unlagged.any() else 0
        self.floor = 1e-20 * (centred @ centred)

    def options(self, room: int) -> Iterator[tuple[float, Floats]]:
        """Terms that could be added, (term, time), each set after its merit."""
        elapsed, rows = self.elapsed, len(self.times)
        for degree in TREND_DEGREES:
            yield self._scored(_trend(elapsed, degree), 1)
        for count, terms in enumerate(self._shifts(), 1):
            yield self._scored(terms, (rows // 4) ** count)
        for rest in self.unlagged, self.residuals:
            sums = np.bincount(elapsed[self.times], rest, minlength=16).astype(float)
            period = strongest_cycle(sums, np.arange(len(sums))).period
            # Products with time make up for an error in the period.
            waves = harmonics(elapsed, period, 1)
            cycle = self._scored(np.vstack([waves, waves * (elapsed - elapsed.mean())]), rows)
            yield cycle
            if rest is self.unlagged:
                counts = [count for count in HARMONICS if cycle[0] > 0 and 2 * count <= room]
                period = _tuned(sums, period) if counts else period
                for count in counts:
                    yield self._scored(harmonics(elapsed, period, count), rows)
            elif whole := _whole_period(sums, min(room, LONGEST_PROFILE)):
                yield self._scored(1.0 * (elapsed % whole == np.c_[1:whole]), LONGEST_PROFILE)

    def _shifts(self) -> Iterator[Floats]:
        """The best shift of level; then that and the next, and so on, since each hides the rest."""
        rest, basis, elapsed = self.unlagged, self.timed, self.elapsed[self.times]
        terms, flat = np.empty((0, len(self.elapsed))), np.full((1, len(rest)), len(rest) ** -0.5)
        for _ in range(SHIFTS):
            since = self.elapsed - elapsed[best_cut(elapsed, flat, rest, basis)]
            # For a few rows the lags still hold the old level, so those get terms of their own.
            yield (terms := np.vstack([terms, since >= 0, since == np.c_[:MEMORY]]))
            basis = widened(basis, terms[:, self.times])
            rest = least_squares.beyond(rest, basis)

    def _scored(self, terms: Floats, searched: int) -> tuple[float, Floats]:
        """The deviance that some terms gain, beyond what the best of so many would by chance."""
        from scipy.special import chdtri

        directions = orthonormal(terms[:, self.times], self.basis)
        rss, free = self.residuals @ self.residuals, len(self.basis) - len(self.basis.T)
        left = max(rss - np.sum((directions @ self.residuals) ** 2), 0)
        gain = (free - len(directions) / 2) * math.log((rss + self.floor) / (left + self.floor))
        # A channel that wanders seems to follow any slow function, as `Family.observed` explains.
        slow = np.mean([slow_part(each) @ each for each in directions] or [0])
        chance = chdtri(max(len(directions), 1), CHANCE / searched)
        return float(gain / (1 + WANDER * self.wander * slow) - chance), terms


def _trend(elapsed: Integers, degree: int) -> Floats:
    powers = np.polynomial.legendre.legvander(2 * elapsed / elapsed.max() - 1, degree)
    return np.asarray(powers.T[1:], float)


def _tuned(values: Floats, period: float) -> float:
    """The nearby period whose first harmonics have most power. The higher ones fix it best."""
    from scipy.fft import fft, next_fast_len

    power = np.abs(fft(np.diff(values), next_fast_len(16 * len(values)))) ** 2
    frequencies = 1 / period + np.linspace(-0.25, 0.25, 101) / len(values)
    places = np.rint(np.c_[1 : HARMONICS[1] + 1] * frequencies * len(power)).astype(int)
    return float(1 / frequencies[power.take(places, mode="wrap").sum(axis=0).argmax()])


def _whole_period(values: Floats, longest: int) -> int:
    """The period whose mean profile Akaike's criterion prefers, or 0 for none."""
    products = lagged_products(values, len(values) - 1)[1:]
    periods = range(2, min(longest, len(values) // 3) + 1)
    # A profile explains p (1 + 2 Σ ρ(k p)) variances, where ρ is the autocorrelation.
    gains = {p: p * (2 * products[p - 1 :: p].sum() - values @ values) for p in periods}
    gains[0] = 0
    return max(gains, key=gains.__getitem__)
