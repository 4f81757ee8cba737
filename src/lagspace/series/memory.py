"""How long a series remembers, by its autocorrelation."""

import math

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.series.recording import Recording
from lagspace.series.values import fill_gaps

#: The autocorrelation is estimated from at most this much of a series.
LONGEST = 2**20


def autocorrelation(recording: Recording, max_lag: int) -> Floats:
    """At lags 0 to `max_lag`, over the pairs within a trial that have no gap at either end."""
    from scipy.fft import irfft, next_fast_len, rfft

    level, sums, room = np.nanmean(recording.values), np.zeros((2, max_lag + 1)), LONGEST
    for trial in filter(len, recording.places):
        values = recording.values[trial[0] : trial[-1] + 1][:room] - level
        size = next_fast_len(len(values) + max_lag + 1, real=True)
        spectra = rfft([fill_gaps(values), ~np.isnan(values)], size)
        sums += irfft(np.abs(spectra) ** 2, size)[:, : max_lag + 1]
        if not (room := room - len(values)):
            break
    covariance = np.where(sums[1] > 0.5, sums[0] / np.maximum(sums[1], 1), 0)
    return covariance / (covariance[0] or 1)


def first_below(correlation: Floats, level: float = 1 / math.e) -> int | None:
    """The first lag at which the autocorrelation is at most `level`."""
    below = np.flatnonzero(correlation <= level)
    return int(below[0]) if len(below) else None


def trial_length(recording: Recording) -> int:
    """The number of samples in the trial of a typical sample."""
    lengths = np.array([*map(len, recording.places)])
    return int(lengths @ lengths // lengths.sum())


def theiler_window(recording: Recording, theiler: int | None, spans: int = 1) -> int:
    """`theiler`; or if that is None, `spans` times the time for which values stay correlated."""
    if theiler is not None:
        return theiler
    if len(recording.present) < 20:
        return 0
    longest = len(recording.values) // (20 * spans)
    return spans * ((first_below(autocorrelation(recording, longest)) or longest + 1) - 1)
