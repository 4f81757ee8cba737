"""What recording does to a series: rounding, and the odd wild value."""

import numpy as np

from lagspace.runtime.types import Floats, Integers, Seed
from lagspace.series.lags import SERIES, Lag
from lagspace.series.recording import Recording

#: Rounding finer than this share of the noise disturbs no test.
NEGLIGIBLE_STEP = 0.05
#: A spike stands this many times further from both neighbours than 95% of all steps.
SPIKE_HEIGHT = 3
#: More spikes than this share of the series are its nature, not accidents.
MOST_SPIKES = 0.025
#: A cause for spikes is sought this far back, and is believed at this chance of being luck.
REACH, LUCK = 36, 0.02


def rounding_step(values: Floats, noise: float) -> float:
    """The step of the grid that the values were rounded to, or 0 if it is too fine to matter."""
    levels, repeats = np.unique(values, return_counts=True)
    if len(levels) < 2 or repeats[repeats > 1].sum() < len(values) / 2:
        return 0.0
    gaps = np.diff(levels)
    nearest = np.minimum(np.append(gaps, np.inf), np.insert(gaps, 0, np.inf))
    step = float(np.median(np.repeat(nearest, repeats)))
    return step if step > NEGLIGIBLE_STEP * noise else 0.0


def dithered(values: Floats, step: float, rng: Seed) -> Floats:
    """Each value moved to a random place in the cell that it was rounded from."""
    return values + step * np.random.default_rng(rng).uniform(-0.5, 0.5, values.shape)


def spikes(values: Floats) -> Integers:
    """The times of a few lone values far from both their neighbours."""
    steps = np.diff(values)
    known = np.abs(steps[~np.isnan(steps)])
    if len(known) < 20:
        return np.array([], np.intp)
    rise, fall = steps[:-1], -steps[1:]
    height = np.where(rise * fall > 0, np.minimum(np.abs(rise), np.abs(fall)), 0)
    usual = np.quantile(known, 0.95)
    found = np.flatnonzero(height > SPIKE_HEIGHT * usual) + 1
    accidents = usual > 0 and len(found) <= max(1, MOST_SPIKES * len(known))
    return found if accidents else found[:0]


def cause_of(times: Integers, recording: Recording) -> Lag | None:
    """The lag in which many of the times have nearly the same value, if any; lag 0 for a burst."""
    from scipy.special import bdtrc

    if len(times) < 3:
        return None
    period = int(np.median(np.diff(times)))
    clock = np.arange(len(recording.values), dtype=float)
    searched = [(SERIES, clock, [0]), (SERIES, recording.values, [*range(1, REACH), period])]
    searched += [(name, driver, [*range(REACH)]) for name, driver in recording.drivers.items()]
    chances = []
    for name, channel, steps in searched:
        ascending, earlier = np.sort(channel[~np.isnan(channel)]), times - np.c_[steps]
        before = np.sort(np.where(earlier >= 0, channel[earlier.clip(min=0)], np.nan))
        low, high = ascending.searchsorted(before), ascending.searchsorted(before, "right")
        for count in {max(3, len(times) // part) for part in (1, 2, 4)}:
            # The share of all values within each run of `count` of them, and the luck that takes.
            widths = (high[:, count - 1 :] - low[:, : len(times) - count + 1]) / max(
                len(ascending), 1
            )
            widths[np.isnan(before[:, count - 1 :])] = 1
            luck = len(times) * bdtrc(count - 2, len(times) - 1, widths.min(axis=1))
            chances += [(each, Lag(name, k)) for each, k in zip(luck, steps, strict=True)]
    least, lag = min(chances)
    return lag if least * len(chances) < LUCK else None
