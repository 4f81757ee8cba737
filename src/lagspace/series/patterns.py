"""Trends and cycles: how much of some values is a function of time alone."""

from typing import NamedTuple

import numpy as np

from lagspace.runtime.types import Floats, Integers

#: A season must repeat this often, or it can't be told from a trend.
LEAST_CYCLES = 4


class Cycle(NamedTuple):
    """The periodogram's highest peak."""

    period: float
    #: Its power over the mean power, and the number of frequencies that were searched.
    power: float
    frequencies: int


def detrended(values: Floats, times: Integers, degree: int = 1) -> Floats:
    """The values less their least-squares polynomial in time."""
    rest: Floats = values - np.polynomial.Polynomial.fit(times, values, degree)(times)
    return rest


def trend_share(values: Floats, times: Integers, degree: int = 1) -> float:
    """The share of the variance that a polynomial in time explains."""
    return float(1 - detrended(values, times, degree).var() / values.var())


def strongest_cycle(values: Floats, times: Integers) -> Cycle:
    """The strongest cycle in values of mean zero, which may have gaps between their times."""
    from scipy.fft import next_fast_len, rfft

    span = int(times[-1] - times[0] + 1)
    padded = np.zeros(next_fast_len(4 * span, real=True))  # to catch a period between ordinates
    padded[times - times[0]] = values
    first = LEAST_CYCLES * len(padded) // span
    power = np.abs(rfft(padded)[first:]) ** 2 / max(values @ values, np.finfo(float).tiny)
    peak = int(power.argmax())
    return Cycle(len(padded) / (first + peak), float(power[peak]), len(power))


def harmonics(times: Integers, period: float, count: int) -> Floats:
    """The cosines, and then the sines, of a period's first harmonics: (wave, time)."""
    waves = np.cumprod([np.exp(2j * np.pi / period * times)] * count, axis=0)
    return np.vstack([waves.real, waves.imag])
