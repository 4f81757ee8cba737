"""Faults that belong to no lag: a wrong offset or slope, a trend, a season."""

import math

import numpy as np

from lagspace.results.result import result
from lagspace.runtime.types import Floats, Integers
from lagspace.series.scale import is_constant

#: Each of these tests gets this share of the level, so that together they add little to it.
SHARE_OF_LEVEL = 1 / 50
#: A trend or cycle with this share of the series' variance is worth a remark.
DOMINANT = 0.5
#: A trend with less of the residual variance than this is not worth naming, however certain.
SLIGHT = 0.002
#: A season must repeat this often, or it can't be told from a trend.
LEAST_CYCLES = 4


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


def in_time(residuals: Floats, rows: Integers) -> list[Pattern]:
    """Whether the residuals drift, or repeat with a fixed period."""
    times = rows - rows.mean()
    share = float(np.corrcoef(times, residuals)[0, 1] ** 2)
    period, power, frequencies = _strongest_cycle(residuals, rows)
    # Each ordinate of the periodogram is exponential, given residuals of mean zero.
    season = Pattern("season", _weighted(frequencies * math.exp(-power)), period)
    return [Pattern("trend", _pvalue(residuals, times) if share > SLIGHT else 1.0, share), season]


def remarks_on_series(values: Floats, rows: Integers) -> dict[str, str]:
    """What dominates the series itself, "a trend" or "a cycle", with sentences on each."""
    rest = values - np.polynomial.Polynomial.fit(rows, values, 2)(rows)
    drift = 1 - rest.var() / values.var()
    period, power, _ = _strongest_cycle(rest, rows)
    cycle = min(1.0, 2 * power / len(rows))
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


def _strongest_cycle(values: Floats, rows: Integers) -> tuple[float, float, int]:
    """Its period, its power over the mean power, and the number of frequencies searched."""
    from scipy.fft import next_fast_len, rfft

    span = int(rows[-1] - rows[0] + 1)
    padded = np.zeros(next_fast_len(4 * span, real=True))  # to catch a period between ordinates
    padded[rows - rows[0]] = values
    first = LEAST_CYCLES * len(padded) // span
    power = np.abs(rfft(padded)[first:]) ** 2 / max(values @ values, np.finfo(float).tiny)
    peak = int(power.argmax())
    return len(padded) / (first + peak), float(power[peak]), len(power)
