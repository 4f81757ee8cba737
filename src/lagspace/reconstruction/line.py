"""The scale and intercept of a trial function, by a regression that outliers don't move."""

import numpy as np

from lagspace.runtime.types import Floats

#: Tukey's biweight reaches this many median absolute errors: 95% efficient for normal ones.
REACH = 6.946


def robust_line(f: Floats, target: Floats, rounds: int = 20) -> tuple[float, float]:
    """The intercept and slope: Theil's median of slopes, refined by Tukey's biweight."""
    order, half = f.argsort(), len(f) // 2
    low, high = order[:half], order[-half:]
    run, rise = f[high] - f[low], target[high] - target[low]
    slope = float(np.median(rise[run > 0] / run[run > 0])) if run.any() else 0.0
    intercept = float(np.median(target - slope * f))
    for _ in range(rounds):
        errors = target - intercept - slope * f
        reach = REACH * np.median(np.abs(errors))
        if reach == 0:
            break
        weights = np.maximum(1 - (errors / reach) ** 2, 0) ** 2
        centre, level = np.average(f, weights=weights), np.average(target, weights=weights)
        leverage = weights * (f - centre)
        if (spread := leverage @ (f - centre)) == 0:
            break
        slope = float(leverage @ (target - level) / spread)
        intercept = float(level - slope * centre)
    return intercept, slope
