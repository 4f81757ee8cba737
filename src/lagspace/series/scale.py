"""How widely values spread, and whether they spread at all."""

import math

import numpy as np

from lagspace.runtime.types import Floats

EPSILON = float(np.finfo(float).eps)
#: Computed values that should be equal may differ by this share of their spread.
ROUND_OFF = 1e-10
#: The distance from the 10th to the 90th percentile of a standard normal.
NORMAL_DECILE_RANGE = 2.5631
#: Fourth powers of the values must stay within float64.
LARGEST, SMALLEST = 1e70, 1e-70


def deviation(values: Floats) -> float:
    """`values.std()` to the last bit, in a third of the time on a short series; 0 for none."""
    centred = values - np.add.reduce(values) / (len(values) or 1)
    centred *= centred
    return math.sqrt(np.add.reduce(centred) / (len(values) or 1))


def extent(values: Floats) -> float:
    """The range of the values, or 0 if they differ by round-off at most."""
    low, high = values.item(values.argmin()), values.item(values.argmax())
    return 0.0 if high - low <= 8 * EPSILON * max(-low, high) else float(high - low)


def is_constant(values: Floats) -> bool:
    """Whether the values differ by round-off at most."""
    return not extent(values)


def count_events(values: Floats) -> int:
    """How many of the values differ from their median."""
    return int(np.count_nonzero(values != np.median(values)))


def require_variation(values: Floats, name: str) -> None:
    """Refuse values that give no scale to measure closeness by."""
    if not (span := extent(values)):
        raise ValueError(
            f"{name} is constant ({values.flat[0]:g} in every row used), so there is nothing "
            "to measure. Check that it is the right column."
        )
    if not SMALLEST < span < LARGEST:
        raise ValueError(f"{name} spans {span:g}, which is too extreme; rescale it.")


def is_exact(residuals: Floats, target: Floats) -> bool:
    """Whether residuals vary only by the round-off of an exact fit."""
    round_off = max(ROUND_OFF * target.std(), 16 * EPSILON * np.abs(target).max())
    return bool(residuals.std() <= round_off)


def is_affine(values: Floats, other: Floats) -> bool:
    """Whether `values` are a constant plus a multiple of `other`."""
    if is_constant(values) or is_constant(other):
        return is_constant(values)
    return bool(abs(np.corrcoef(values, other)[0, 1]) > 1 - 1e-10)


def robust_scale(ascending: Floats) -> Floats:
    """The standard deviation of sorted values, capped where outliers would inflate it."""
    tenth = ascending.shape[-1] // 10
    cap = 1.25 * (ascending[..., -1 - tenth] - ascending[..., tenth]) / NORMAL_DECILE_RANGE
    plain = ascending.std(axis=-1)
    scale: Floats = np.where(cap > ROUND_OFF * plain, np.minimum(plain, cap), plain)
    return scale
