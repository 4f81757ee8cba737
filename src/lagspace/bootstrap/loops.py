"""A trial as part of a loop, which is what a Fourier transform takes it for.

A gap, or a jump from the last value round to the first, would put power at every frequency and
make each surrogate rougher than the data. So both are bridged, by draws from the trial's own AR.
"""

from typing import NamedTuple

import numpy as np

from lagspace.models import least_squares
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import SERIES, consecutive
from lagspace.series.recording import Recording
from lagspace.series.scale import EPSILON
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

    def draw(self, generator: np.random.Generator, size: int) -> Floats:
        """Whole loops, (size, length), with what is unknown drawn given what is known."""
        from scipy.sparse import csc_array
        from scipy.sparse.linalg import splu

        level = self.values.mean()
        loops = np.zeros((size, self.length))
        loops[:, self.places] = self.values - level
        unknown = np.setdiff1d(np.arange(self.length), self.places)
        if len(unknown):
            # Least squares brings the AR's errors as near as it can to a fresh draw of its shocks.
            reach = np.arange(len(self.polynomial))
            times, rows = np.unique(np.add.outer(unknown, reach) % self.length, return_inverse=True)
            columns = np.arange(len(unknown)).repeat(len(reach))
            effects = csc_array((np.tile(self.polynomial, len(unknown)), (rows.ravel(), columns)))
            errors = sum(a * loops[:, times - k] for k, a in enumerate(self.polynomial))
            wanted = generator.normal(0, self.noise, (size, len(times))) - errors
            loops[:, unknown] = splu(csc_array(effects.T @ effects)).solve(effects.T @ wanted.T).T
        return np.asarray(loops + level)


def _autoregression(trial: Recording) -> tuple[Floats, float]:
    """The polynomial and the noise of the AR with the lowest AIC."""
    lags = consecutive(min(trial.affordable(share=0.3), len(trial.present) // 10, MAX_ORDER))
    times = trial.times(lags, least=1)
    table = trial.table(lags, times[evenly(len(times), MAX_ROWS)])
    errors = least_squares.nested_errors(table.past, table.target)
    errors = np.maximum(errors, EPSILON * errors[0] + np.finfo(float).tiny)
    order = (len(table.times) * np.log(errors) + 2 * np.arange(len(errors))).argmin()
    coefficients = least_squares.solve(table.past[:, :order], table.target)[1]
    return np.append(1, -coefficients), float(np.sqrt(errors[order] / len(table.times)))
