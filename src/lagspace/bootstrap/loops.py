"""A trial as part of a loop, which is what a Fourier transform takes it for.

A gap, or a jump from the last value round to the first, would put power at every frequency and
make each surrogate rougher than the data. So both are bridged, by draws from the trial's own AR.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import SERIES, consecutive
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

MAX_ORDER, MAX_ROWS = 20, 20_000
#: The bridge round the end lasts until a shock has had this share of its effect.
FORGOTTEN = 0.95


class Loop(NamedTuple):
    #: The trial's known values, and their places on the loop.
    values: Floats
    places: Integers
    length: int
    #: The AR as 1, -a1, -a2, ..., about the values' mean; and the deviation of its shocks.
    polynomial: Floats
    noise: float

    @classmethod
    def of(cls, values: Floats, times: Integers) -> "Loop":
        """The loop through some values, which may have gaps between their times."""
        from scipy.fft import irfft, next_fast_len, rfft

        places = (times - times[0]) // max(np.gcd.reduce(times - times[0]), 1)
        line = np.full(places[-1] + 1, np.nan)
        line[places] = values - values.mean()
        polynomial, noise = _autoregression(Recording({SERIES: line}, [places], [None]))
        size = 2 * len(line)
        damped = polynomial * (1 - 1 / size) ** np.arange(len(polynomial))  # for a unit root
        response = irfft(1 / rfft(damped, size), size)[: len(line) // 2 + 1]
        effect = np.cumsum(response**2)
        bridge = max(int(effect.searchsorted(FORGOTTEN * effect[-1])), len(polynomial) - 1)
        length = next_fast_len(len(line) + bridge, real=True) if bridge else len(line)
        return cls(values, places, length, polynomial, noise)


class Loops:
    """Loops of one length, with as many known values each, which are drawn together."""

    def __init__(self, loops: Sequence[Loop]) -> None:
        from scipy.sparse import csc_array

        self.values = np.array([loop.values for loop in loops])
        self.shape = len(loops), (length := loops[0].length)
        #: With the loops end to end.
        self.places = np.array([k * length + loop.places for k, loop in enumerate(loops)])
        self.levels = self.values.mean(axis=1, keepdims=True)
        self.known = np.zeros(len(loops) * length)
        self.known[self.places] = self.values - self.levels
        self.unknown = np.setdiff1d(np.arange(len(self.known)), self.places)
        polynomials = np.zeros((len(loops), max(len(loop.polynomial) for loop in loops)))
        for polynomial, loop in zip(polynomials, loops, strict=True):
            polynomial[: len(loop.polynomial)] = loop.polynomial

        def around(times: Integers, steps: int | Integers) -> Integers:
            return np.asarray(times - times % length + (times + steps) % length)

        # The AR's errors that the unknown values reach, and how those move them.
        reach = np.arange(polynomials.shape[1])
        times, rows = np.unique(around(self.unknown[:, np.newaxis], reach), return_inverse=True)
        entries = rows.ravel(), np.arange(len(self.unknown)).repeat(len(reach))
        weights = polynomials[self.unknown // length].ravel()
        self.effects = csc_array((weights, entries), (len(times), len(self.unknown)))
        self.errors = sum(
            polynomials[times // length, k] * self.known[around(times, -k)] for k in reach.tolist()
        )
        self.noise = np.array([loop.noise for loop in loops])[times // length]

    def draw(self, generator: np.random.Generator, size: int) -> Floats:
        """Whole loops, (size * loop, length), with what is unknown drawn given what is known."""
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        loops, effects = np.tile(self.known, (size, 1)), self.effects
        if len(self.unknown):
            # Least squares brings the AR's errors as near as it can to a fresh draw of its shocks.
            wanted = generator.normal(0, self.noise, (size, len(self.noise))) - self.errors
            solver = splu(csc_array(effects.T @ effects))
            loops[:, self.unknown] = solver.solve(effects.T @ wanted.T).T
        return np.reshape(loops.reshape(size, *self.shape) + self.levels, (-1, self.shape[1]))

    def known_part(self, batch: Floats) -> Floats:
        """What a batch like that of `draw` has at the known places, as (size, loop, place)."""
        return batch.reshape(-1, len(self.known))[:, self.places]


def _autoregression(trial: Recording) -> tuple[Floats, float]:
    """The polynomial and the noise of the AR with the lowest AIC."""
    lags = consecutive(min(trial.affordable(share=0.3), len(trial.present) // 10, MAX_ORDER))
    times = trial.times(lags, least=1)
    table = trial.table(lags, times[evenly(len(times), MAX_ROWS)])
    order, error = least_squares.order_by_aic(table.past, table.target, len(table.times))
    coefficients = least_squares.solve(table.past[:, :order], table.target)[1]
    return np.append(1, -coefficients), float(np.sqrt(error / len(table.times)))
