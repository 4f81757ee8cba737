"""Faults that belong to no lag, and what dominates the series itself."""

import math
from typing import Any

import numpy as np

from lagspace.results.result import result
from lagspace.runtime.types import Floats, Integers
from lagspace.series.patterns import detrended, strongest_cycle, trend_share
from lagspace.series.scale import is_constant

#: The tests of offset and slope each get this share of the level, so they add little to it.
SHARE_OF_LEVEL = 1 / 50
#: A trend or cycle with this share of the series' variance is worth a remark.
DOMINANT = 0.5


@result
class Pattern:
    """A fault that belongs to no lag."""

    #: "offset", "slope", "trend" or "season"; "level" or "dynamics", which change at some time;
    #: or "trials" or "trial dynamics", where the trials differ in baseline or in dynamics.
    #: In the dependence verdict: "spread", which changes at some time.
    kind: str
    pvalue: float
    #: The mean residual; the slope of x on the prediction; the season's period in samples; the
    #: spread after over before; or, for the other kinds, the effect.
    size: float
    #: The share of the variance, of the residuals or of their sizes, that it explains.
    effect: float
    #: For a change, the label or else the position at which it starts. For trials, the position in
    #: the list of the one that differs most.
    where: Any = None


def offset(errors: Floats, left_out: Floats) -> Pattern:
    """Whether fixed predictions are off by a constant.

    Outliers may be the tail of skewed noise, so the offset must also stand with their errors, the
    `left_out`, put back.
    """
    pvalue = max(_pvalue(errors), _pvalue(np.append(errors, left_out)))
    mean = float(errors.mean())
    return Pattern("offset", pvalue, mean, mean**2 / float(np.mean(errors**2)))


def slope(errors: Floats, predictions: Floats) -> Pattern:
    """Whether fixed predictions are off by a factor."""
    if is_constant(predictions) or is_constant(errors):
        return Pattern("slope", 1.0, 1.0, 0.0)
    centred, errors = predictions - predictions.mean(), errors - errors.mean()
    excess = float(errors @ centred / (centred @ centred))
    effect = excess**2 * float(centred.var() / errors.var())
    return Pattern("slope", _pvalue(errors * centred), 1 + excess, effect)


def dominant_cycle(values: Floats, times: Integers) -> tuple[float, float] | None:
    """The period, and the share of the variance about the trend, of a cycle that rules a series."""
    period, power, _ = strongest_cycle(detrended(values, times, 2), times)
    share = min(1.0, 2 * power / len(times))
    return (period, share) if share > DOMINANT else None


def remarks_on_series(values: Floats, times: Integers) -> dict[str, str]:
    """What dominates the series itself, "a trend" or "a cycle", with sentences on each."""
    remarks = {}
    if (drift := trend_share(values, times, 2)) > DOMINANT:
        remarks["a trend"] = (
            f"The series has a trend or wanders ({drift:.0%} of its variance). These tests "
            "assume a steady series, so check its differences too."
        )
    if cycle := dominant_cycle(values, times):
        remarks["a cycle"] = (
            f"The series has a season or cycle of about {cycle[0]:.3g} samples ({cycle[1]:.0%} of "
            "its variance about the trend). If the calendar drives it, check with it removed too."
        )
    return remarks


def _pvalue(terms: Floats) -> float:
    """That terms have mean zero: Student's t, or Hall's (1992) correction for skew if milder."""
    if not (spread := terms.std()):
        return float(not terms[0])
    root = math.sqrt(len(terms))
    t, skew = root * terms.mean() / spread, np.mean(((terms - terms.mean()) / spread) ** 3) / root
    corrected = t + skew * (2 * t**2 + 1) / 6 + skew**2 * t**3 / 27
    return min(1.0, math.erfc(min(abs(t), abs(corrected)) / math.sqrt(2)) / SHARE_OF_LEVEL)
