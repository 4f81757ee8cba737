"""How long a series remembers, by its autocorrelation."""

import math

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.series.lags import SERIES
from lagspace.series.recording import LagTable, Recording
from lagspace.series.values import fill_gaps

#: The autocorrelation is estimated from at most this much of a series.
LONGEST = 2**20
#: While values stay this correlated, a row's neighbours in time are its nearest in the lags too.
#: In eight times as long, even an AR(1) has lost more than half of its correlation.
ADJACENT, ARCS = 0.9, 8


def lagged_products(values: Floats, max_lag: int) -> Floats:
    """Σ x[t] x[t - k] along the last axis, for k from 0 to `max_lag`."""
    from scipy.fft import irfft, next_fast_len, rfft

    size = next_fast_len(values.shape[-1] + max_lag + 1, real=True)
    return np.asarray(irfft(np.abs(rfft(values, size)) ** 2, size)[..., : max_lag + 1])


def autocorrelation(recording: Recording, max_lag: int) -> Floats:
    """At lags 0 to `max_lag`, over the pairs within a trial that have no gap at either end."""
    level, sums, room = np.nanmean(recording.values), np.zeros((2, max_lag + 1)), LONGEST
    for trial in filter(len, recording.places):
        values = recording.values[trial[0] : trial[-1] + 1][:room] - level
        sums += lagged_products(np.array([fill_gaps(values), ~np.isnan(values)]), max_lag)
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


def fair_window(table: LagTable, theiler: int | None) -> int:
    """`theiler`; or if that is None, the window in which other rows would give a target away.

    Those are the rows along the same arc of a smooth series, and the rows that share the target's
    shocks because its nearest lag is some way back.
    """
    if theiler is not None:
        return theiler
    longest = len(table.times) // 10
    nearest = min((lag.steps for lag in table.lags if not lag.is_driver), default=1)
    arc = first_below(_correlation(table.target, table, longest // ARCS + 1), ADJACENT) or longest
    return min(max(ARCS * (arc - 1), nearest - 1), longest)


def redundancy(errors: Floats, table: LagTable, window: int) -> float:
    """How many rows it takes to tell as much about a lag as one independent row would.

    It is Bartlett's 1 + 2 Σ ρ(k) ρ'(k), of the errors and the series, over a window.
    """
    products = _correlation(errors, table, window) * _correlation(table.target, table, window)
    return max(1.0, 1 + 2 * float(products[1:].sum()))


def _correlation(values: Floats, table: LagTable, max_lag: int) -> Floats:
    """The autocorrelation of values at a table's rows."""
    places = table.times - table.times[0]
    line = np.full(places[-1] + 1, np.nan)
    line[places] = values
    return autocorrelation(Recording({SERIES: line}, [places], [None]), max_lag)
