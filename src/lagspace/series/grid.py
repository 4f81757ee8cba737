"""Whether rising numbers lie on a grid, and how many steps apart they are."""

from typing import NamedTuple

import numpy as np

from lagspace.runtime.types import Floats, Integers

#: How far, in steps, an interval may be from whole: if the clock drifts; if its errors cancel.
DRIFT, JITTER = 0.15, 0.45
#: Over so many intervals, errors that add up grow fourfold, and jitter doesn't grow.
WINDOW = 16


class Grid(NamedTuple):
    #: From each label to the next: 1, or more across a hole.
    steps: Integers
    #: The length of one step; None for events, which fit no grid.
    step: float | None


def fit_grid(ticks: Integers | Floats) -> Grid:
    """The grid that the ticks lie on. Failing that they are events, broken at long pauses."""
    intervals = np.diff(ticks).astype(float)
    if intervals.max() <= 1.01 * intervals.min():  # the usual case, quickly
        return Grid(np.ones(len(intervals), np.intp), float(intervals.mean()))
    ranked = np.sort(intervals)
    low, median, high = (ranked[int(q * (len(ranked) - 1))] for q in (0.1, 0.5, 0.9))
    step = low
    for _ in range(3):  # jitter makes the short intervals shorter than the step
        single = intervals[(intervals > 0.55 * step) & (intervals < 1.55 * step)]
        step = single.mean()
    if np.std(single) > 0.02 * step:  # jitter cancels along a run of intervals, holes and all
        short = intervals[(intervals > 0.5 * step) & (intervals < 8.5 * step)]
        for _ in range(2):
            step = short.sum() / np.rint(short / step).sum()
    exact = (intervals / step).clip(max=2.0**52)
    steps = np.rint(exact).astype(np.intp).clip(min=1)
    errors = exact - steps
    sizes, strays = np.sort(np.abs(errors)), max(len(errors) // 20, len(errors) > 10)
    near, worst = sizes[len(sizes) // 2], sizes[-1 - strays]
    fits = worst <= DRIFT or (worst <= JITTER and _wander(errors) <= max(2 * near, 0.7 * worst))
    # Whole numbers always fit a grid of ones; it means something only if that step is common.
    if fits and 6 * len(single) >= len(steps):
        steps[exact < 2 - 2 * max(worst, DRIFT)] = 1  # late, but with no room for another sample
        return Grid(steps, float(step))
    # Even Poisson events wait this long only twice in ten million intervals.
    paused = intervals > max(3 * median, high + 6 * (high - low))
    lengths = np.rint(intervals / median).clip(max=2.0**52).astype(np.intp)
    return Grid(np.where(paused, lengths, 1), None)


def _wander(errors: Floats) -> float:
    """How far errors add up. Stamps keep to their clock; heartbeats, however steady, don't."""
    window, total = min(WINDOW, len(errors) // 3), errors.cumsum()
    return float(np.median(np.abs(total[window:] - total[:-window]))) if window > 3 else np.inf
