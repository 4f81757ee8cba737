"""The growth of a small error that is carried along a series."""

import math

import numpy as np
from scipy.linalg import lapack

from lagspace.classical.dynamics import Dynamics
from lagspace.models.model import Model
from lagspace.runtime.types import Floats, Integers
from lagspace.runtime.workers import checkpoint
from lagspace.series.recording import LagTable
from lagspace.series.scale import EPSILON
from lagspace.series.splits import evenly

#: After a start, the error has this many steps, and two for each lag, to turn the way it grows.
SETTLING = 10
#: The first and last of this share of the steps count for less, so that the ends hardly matter.
TAPER = 0.05
BLOCKS = 10
#: The error is scaled back after this many steps, or sooner if its log passes this.
STRETCH, LARGEST_LOG = 400, 250
#: A fit runs alone from so many rows, for so many steps each.
PATHS, PATH_STEPS = 24, 400


def model_slopes(model: Model, table: LagTable) -> Floats:
    """(1, row, lag). Of the differences on either side the smaller is taken, to miss any jump."""
    middle, slopes = model.evaluate(table.past), np.zeros((1, *table.past.shape))
    for k in (k for k, lag in enumerate(table.lags) if not lag.is_driver):
        shift = 1e-6 * table.scale * (np.arange(len(table.lags)) == k)
        up = (model.evaluate(table.past + shift) - middle) / shift[k]
        down = (middle - model.evaluate(table.past - shift)) / shift[k]
        slopes[0, :, k] = np.where((np.abs(up) < np.abs(down)) | np.isnan(down), up, down)
    if not np.isfinite(slopes).all():
        raise ValueError(f"{model} predicts NaN or infinity for some rows of x.")
    return slopes


def stretching(slopes: Floats, table: LagTable, step: int) -> Floats:
    """(fit, row): the log of the error's growth over a step, once it has settled after a start."""
    own = [k for k, lag in enumerate(table.lags) if not lag.is_driver]
    places = [table.lags[k].steps // step - 1 for k in own]
    rows = np.zeros((len(table.times), max(places) + 1))
    settled, growth = _settled(table.clock, step, SETTLING + 2 * rows.shape[1]), []
    for each in slopes:
        rows[:, places] = each[:, own]
        growth.append(_carried(rows)[settled])
    return np.array(growth)


def with_margin(growth: Floats, fit_error: float, level: float) -> tuple[float, float]:
    """The mean growth over a step and half its interval, from a fit's and its jackknife's."""
    from scipy.special import stdtrit

    steps = growth.shape[1]
    place = (np.arange(steps) + 0.5) / steps
    exponent, *jackknife = np.average(growth, 1, np.minimum(np.minimum(place, 1 - place), TAPER))
    # Hann's window hides a block's ends too, and multiplies its mean's variance by 1.5.
    blocks = np.array_split(growth[0], min(BLOCKS, steps))
    means = [np.average(block, weights=np.hanning(len(block) + 2)[1:-1]) for block in blocks]
    variance = np.var(means) / 1.5 / (BLOCKS - 1)
    if jackknife:
        variance += np.var(jackknife) * (len(jackknife) - 1)
    chance = stdtrit(BLOCKS - 1, 1 - level / 2) * variance**0.5
    # Measured: noise or a corner flattens a fit's slopes by up to this share of the exponent.
    bias = abs(exponent) * min(fit_error, 1) ** 0.5 / 2
    # An error that grows only in proportion to time, as on a torus, would pass for this.
    shear = math.log(steps + 1) / steps
    return float(exponent), float(chance + bias + shear)


def running_alone(dynamics: Dynamics) -> float:
    """The mean growth over a step, on paths that are fed the fit's own predictions."""
    table = dynamics.table
    pasts = [table.past[evenly(len(table.times), PATHS)]]
    for _ in range(PATH_STEPS):
        pasts.append(np.column_stack([dynamics.evaluate(pasts[-1]), pasts[-1][:, :-1]]))
    settling = SETTLING + 2 * len(table.lags)
    paths = np.stack(pasts, axis=1)
    means = [_carried(dynamics.slopes(path)[0])[settling:].mean() for path in paths]
    return float(np.median(means))  # a path may stray to where the fit knows nothing


def _carried(slopes: Floats) -> Floats:
    """Each step's log growth of δ[t] = Σ slopes[t, k] δ[t - 1 - k], by Benettin's method.

    The recursion is a banded triangular system, which is solved a stretch at a time. Each stretch
    starts from the last values of δ, brought back to length 1.
    """
    steps, width = slopes.shape
    band = np.zeros((width + steps, width + 1))
    for k in range(1, width + 1):
        band[width - k : width - k + steps, k] = -slopes[:, k - 1]
    solved = np.add.outer(range(width), range(width + 1)) >= width  # the first values are given
    error = start = np.cos(np.arange(width) ** 2)  # in no special direction
    growth, done = np.empty(steps), 0
    while done < steps:
        checkpoint()
        part = band[done : done + width + STRETCH].copy()
        part[:width] *= solved
        given = np.append(error / np.linalg.norm(error), np.zeros(len(part) - width))
        path = lapack.dtbtrs(part.T, given[:, np.newaxis], uplo="L", diag="U")[0][:, 0]
        with np.errstate(all="ignore"):
            logs = np.log(np.convolve(path**2, np.ones(width), "valid")) / 2
            count = int(np.append(np.abs(logs[1:-1]) < LARGEST_LOG, False).argmin()) + 1
        growth[done : done + count] = np.fmax(np.diff(logs[: count + 1]), math.log(EPSILON))
        error, done = path[count : count + width] if logs[count] > -np.inf else start, done + count
    return growth


def _settled(clock: Floats, step: int, settling: int) -> Integers:
    """The rows that are `settling` steps into an unbroken run, or as far as half of them are."""
    rows = np.arange(len(clock))
    ages = rows - np.maximum.accumulate(rows * (np.diff(clock, prepend=clock[0]) != step))
    return np.flatnonzero(ages >= min(settling, np.median(ages)))
