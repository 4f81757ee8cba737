"""A series as the orbit of a map: its step, and its rows in unbroken runs."""

from collections.abc import Callable, Sequence

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint
from lagspace.series.lags import SERIES, Lag
from lagspace.series.memory import autocorrelation, first_below, trial_length
from lagspace.series.recording import LagTable, Recording

#: A step of a flow keeps this autocorrelation, and this much between one change and the next.
CORRELATED, SMOOTH = 0.8, 0.2
#: A step is at most this long, and the series has at least so many.
LONGEST_STEP, LEAST_STEPS = 1000, 200
#: Predictions carry the orbit over a gap of at most this many steps.
LONGEST_HOLE = 4
#: A long series is read in so many stretches, so that an odd start does not decide.
STRETCHES = 8


def natural_step(recording: Recording) -> int:
    """The longest step over which the series is still a smooth curve: 1 for a map or a walk."""
    longest = min(len(recording.present) // LEAST_STEPS, trial_length(recording) // 50)
    if (longest := min(longest, LONGEST_STEP)) < 2:
        return 1
    rho = autocorrelation(recording, 2 * longest)
    steps = np.arange(first_below(rho[: longest + 1], CORRELATED) or longest + 1)
    smooth = 2 * rho[steps] - 1 - rho[2 * steps] > SMOOTH * 2 * (1 - rho[steps])
    return int(steps[smooth].max(initial=1))


def smoothed(recording: Recording, width: int) -> Recording:
    """Means of `width` samples, which have the series' exponents and less of its noise."""
    if width == 1:
        return recording
    values = recording.values.copy()
    if not recording.unbroken:
        from scipy.interpolate import CubicSpline

        lengths = _hole_lengths(recording)
        short = np.flatnonzero((lengths > 0) & (lengths <= width))
        values[short] = CubicSpline(np.flatnonzero(lengths == 0), recording.present)(short)
    means = np.convolve(values, np.full(width, 1 / width), "valid")
    return recording.including({SERIES: np.append(np.full(width - 1, np.nan), means)})


def orbit(
    recording: Recording,
    lags: Sequence[Lag],
    evaluate: Callable[[Floats], Floats],
    step: int,
    most: int | None,
) -> LagTable:
    """Rows that are `step` apart, with short gaps filled by prediction.

    If there are more than `most`, so many are taken in a few stretches across the series.
    """
    times = recording.times(lags)
    phase = np.bincount(times % step).argmax()
    rows, wanted = times[times % step == phase], np.zeros(len(recording.values), bool)
    parts = np.array_split(rows, min(STRETCHES, len(rows)) if most and len(rows) > most else 1)
    for part in parts:
        wanted[part[0] : part[: most and -(-most // len(parts))][-1] + 1 : step] = True
    if not recording.unbroken:
        values, lengths = recording.values.copy(), _hole_lengths(recording)
        holes = np.flatnonzero((lengths > 0) & (lengths < (LONGEST_HOLE + 1) * step))
        holes = holes[wanted[holes]]
        low, high = recording.present.min(), recording.present.max()
        while len(holes):  # a hole may have to wait for those before it
            checkpoint()
            recording = recording.including({SERIES: values})
            past = recording.past(lags, holes)
            if not (ready := ~np.isnan(past).any(axis=1)).any():
                break
            values[holes[ready]], holes = evaluate(past[ready]).clip(low, high), holes[~ready]
        recording = recording.including({SERIES: values})
        times = recording.times(lags)
    return recording.table(lags, times[wanted[times]])


def _hole_lengths(recording: Recording) -> Floats:
    """At each time, the length of the gap that it is in: 0 for none, and huge past a trial."""
    known, clock = ~np.isnan(recording.values), recording.clock
    before = np.maximum.accumulate(np.where(known, clock, -np.inf))
    after = np.minimum.accumulate(np.where(known, clock, np.inf)[::-1])[::-1]
    return np.asarray(np.maximum(after - before - 1, 0))
