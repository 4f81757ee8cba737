"""What channels may share without driving each other: trends and seasons."""

import math

import numpy as np

from lagspace.checking.scores import WANDER, orthonormal, slow_part, slowness
from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import Lag, consecutive
from lagspace.series.patterns import strongest_cycle
from lagspace.series.recording import Recording

#: A function of time must add to a channel's own past, of so many lags, what noise would add
#: with only this chance.
MEMORY, CHANCE = 2, 0.002
TREND_DEGREES = (1, 2, 4, 8)
#: Functions of time may take one term for so many rows.
ROWS_A_TERM = 6


def functions_of_time(recording: Recording) -> Floats:
    """(function, time): every trend and cycle that some channel shows, by time within the trial.

    All channels then allow for them all, since a season too weak to see in one may be strong in
    another.
    """
    elapsed = recording.elapsed
    trend = np.polynomial.legendre.legvander(2 * elapsed / elapsed.max() - 1, TREND_DEGREES[-1]).T
    functions, room = trend[:0], len(recording.present) // ROWS_A_TERM
    for name in recording.drivers:
        lags = consecutive(MEMORY, channel=name)
        times = recording.predictable([Lag(name, 0), *lags])
        if len(times) < 4 * ROWS_A_TERM:
            continue
        values, past = recording.channel(name)[times], recording.past(lags, times)
        while len(functions) < room:
            fit = _Fit(values, past, functions[:, times])
            cycles = [_cycle(rest, elapsed, times) for rest in (fit.residuals, fit.unlagged)]
            options = [(trend[1 : degree + 1], 1) for degree in TREND_DEGREES]
            options += [(cycle, len(times)) for cycle in cycles]
            merits = [fit.merit(terms[:, times], searched) for terms, searched in options]
            if max(merits) <= 0:
                break
            functions = np.vstack([functions, options[int(np.argmax(merits))][0]])
    return functions


class _Fit:
    """A channel on its own past and on the functions found so far."""

    def __init__(self, values: Floats, past: Floats, functions: Floats) -> None:
        centred, timed = values - values.mean(), least_squares.basis(functions.T)
        self.basis = np.vstack([timed.T, orthonormal((past - values.mean()).T, timed)]).T
        #: Lags cancel a strong cycle in the residuals, so it is sought without them too.
        self.unlagged = centred - timed @ (centred @ timed)
        self.residuals = centred - self.basis @ (centred @ self.basis)
        self.wander = slowness(self.unlagged) if self.unlagged.any() else 0
        self.floor = 1e-20 * (centred @ centred)

    def merit(self, terms: Floats, searched: int) -> float:
        """The deviance that some terms gain, beyond what the best of so many would by chance."""
        from scipy.special import chdtri

        directions, rss = orthonormal(terms, self.basis), self.residuals @ self.residuals
        left = max(rss - np.sum((directions @ self.residuals) ** 2), 0)
        gain = len(self.basis) * math.log((rss + self.floor) / (left + self.floor))
        # A channel that wanders seems to follow any slow function, as `Family.observed` explains.
        slow = np.mean([slow_part(each) @ each for each in directions] or [0])
        return gain / (1 + WANDER * self.wander * float(slow)) - float(
            chdtri(len(terms), CHANCE / searched)
        )


def _cycle(values: Floats, elapsed: Integers, times: Integers) -> Floats:
    """The strongest cycle, and its products with time, which make up for an error in its period."""
    sums = np.bincount(elapsed[times], values, minlength=16).astype(float)
    angles = 2 * np.pi / strongest_cycle(sums, np.arange(len(sums))).period * elapsed
    waves = np.array([np.cos(angles), np.sin(angles)])
    return np.vstack([waves, waves * (elapsed - elapsed.mean())])
