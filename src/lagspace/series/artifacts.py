"""What recording does to a series: rounding, and the odd wild value."""

from collections.abc import Iterable

import numpy as np

from lagspace.runtime.types import Floats, Integers, Seed

#: Rounding finer than this share of the noise disturbs no test.
NEGLIGIBLE_STEP = 0.05
#: A spike stands this many times further from both neighbours than 95% of all steps.
SPIKE_HEIGHT = 3
#: More spikes than this share of the series are its nature, not accidents.
MOST_SPIKES = 0.025
DRIVER_REACH = 13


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


def spikes(values: Floats, drivers: Iterable[Floats] = ()) -> Integers:
    """The times of a few lone values far from both their neighbours, for no visible reason."""
    steps = np.diff(values)
    known = np.abs(steps[~np.isnan(steps)])
    if len(known) < 20:
        return np.array([], np.intp)
    rise, fall = steps[:-1], -steps[1:]
    height = np.where(rise * fall > 0, np.minimum(np.abs(rise), np.abs(fall)), 0)
    usual = np.quantile(known, 0.95)
    found = np.flatnonzero(height > SPIKE_HEIGHT * usual) + 1
    accidents = usual > 0 and len(found) <= max(1, MOST_SPIKES * len(known))
    explained = _are_periodic(found) or any(_follow(found, driver) for driver in drivers)
    return found if accidents and not explained else found[:0]


def _are_periodic(times: Integers) -> bool:
    intervals = np.diff(times)
    return len(times) > 3 and bool(np.mean(np.abs(intervals - np.median(intervals)) <= 1) > 0.6)


def _follow(times: Integers, driver: Floats) -> bool:
    """Whether most of the times come a fixed lag after one of the driver's rare values."""
    if len(times) < 3 or np.isnan(driver).all():
        return False
    low, high = np.nanquantile(driver, [2 * MOST_SPIKES, 1 - 2 * MOST_SPIKES])
    before = driver[(times[:, np.newaxis] - np.arange(DRIVER_REACH)).clip(min=0)]
    hits = np.count_nonzero((before < low) | (before > high), axis=0).max()
    return bool(hits > max(2, 0.6 * len(times)))
