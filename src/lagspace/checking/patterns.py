"""Faults that belong to no lag: a wrong offset or slope, a trend, a season."""

import math

import numpy as np

from lagspace.results.result import result
from lagspace.runtime.types import Floats, Integers
from lagspace.series.patterns import detrended, strongest_cycle, trend_share
from lagspace.series.scale import is_constant

#: Each of these tests gets this share of the level, so that together they add little to it.
SHARE_OF_LEVEL = 1 / 50
#: A trend or cycle with this share of the series' variance is worth a remark.
DOMINANT = 0.5
#: A trend with less of the residual variance than this is not worth naming, however certain.
SLIGHT = 0.002


@result
class Pattern:
    """One such fault in the residuals."""

    #: "offset", "slope", "trend" or "season".
    kind: str
    pvalue: float
    #: The mean residual; the slope of x on the prediction; the trend's share of the
    #: residual variance; or the season's period in samples.
    size: float


def calibration(errors: Floats, predictions: Floats) -> list[Pattern]:
    """Whether fixed predictions are off by a constant or by a factor."""
    found = [Pattern("offset", _pvalue(errors, np.ones(len(errors))), float(errors.mean()))]
    if not is_constant(predictions):
        centred, errors = predictions - predictions.mean(), errors - errors.mean()
        slope = 1 + float(errors @ centred / (centred @ centred))
        found.append(Pattern("slope", _pvalue(errors, centred), slope))
    return found


def in_time(residuals: Floats, times: Integers) -> list[Pattern]:
    """Whether the residuals drift, or repeat with a fixed period."""
    share = trend_share(residuals, times)
    period, power, frequencies = strongest_cycle(residuals, times)
    # Each ordinate of the periodogram is exponential, given residuals of mean zero.
    season = Pattern("season", _weighted(frequencies * math.exp(-power)), period)
    pvalue = _pvalue(residuals, times - times.mean()) if share > SLIGHT else 1.0
    return [Pattern("trend", pvalue, share), season]


def remarks_on_series(values: Floats, times: Integers) -> dict[str, str]:
    """What dominates the series itself, "a trend" or "a cycle", with sentences on each."""
    drift = trend_share(values, times, 2)
    period, power, _ = strongest_cycle(detrended(values, times, 2), times)
    cycle = min(1.0, 2 * power / len(times))
    remarks = {}
    if drift > DOMINANT:
        remarks["a trend"] = (
            f"The series has a trend or wanders ({drift:.0%} of its variance). These tests "
            "assume a steady series, so check its differences too."
        )
    if cycle > DOMINANT:
        remarks["a cycle"] = (
            f"The series has a season or cycle of about {period:.3g} samples ({cycle:.0%} of its "
            "variance about the trend). If the calendar drives it, check with it removed too."
        )
    return remarks


def _pvalue(errors: Floats, direction: Floats) -> float:
    """Two-sided, and robust to changing variance."""
    terms = errors * direction
    length = math.sqrt(2 * (terms @ terms))
    return _weighted(math.erfc(abs(terms.sum()) / length) if length else 1)


def _weighted(pvalue: float) -> float:
    return min(1.0, pvalue / SHARE_OF_LEVEL)
