"""Lone values so far out that they would rule every least-squares fit."""

import numpy as np

from lagspace.forecasting.drivers import DEEPEST
from lagspace.forecasting.origins import Origins
from lagspace.runtime.types import Floats
from lagspace.series.recording import Recording

#: A wild value is this many ranges beyond the rest: for Gaussian noise, about 17 deviations.
RANGES = 3
#: It is lone if its neighbours are within this many.
NEAR = 1 / 3
#: One value in a hundred may be wild, and at most this many. What recurs belongs to the series.
MOST = 3
#: A driver this many deviations out, such as a rare event's dummy, may be the cause.
UNUSUAL = 4


def tamed(recording: Recording, training: Recording) -> Recording:
    """The recording with a gap for each value that is wild by the training data's standard.

    Its neighbours must be ordinary. So the last value always stays: it may start a new level.
    """
    times = np.flatnonzero(~np.isnan(recording.values))
    beyond = _beyond(recording.present, training.present)
    near = np.r_[True, beyond < NEAR, False]
    wild = times[(beyond > RANGES) & near[:-2] & near[2:]]
    for name, usual in training.drivers.items():
        if len(wild) and len(usual := usual[~np.isnan(usual)]):
            unusual = np.abs(recording.channel(name) - usual.mean()) > UNUSUAL * usual.std()
            wild = wild[[not unusual[max(time - DEEPEST, 0) : time + 1].any() for time in wild]]
    return recording.without(wild) if len(wild) else recording


def last_leap(origins: Origins, training: Floats) -> Floats:
    """For each origin, the size of its last step if that led to a wild value, and otherwise 0."""
    last = origins.before(2)
    before, after = _beyond(last, training).T
    return np.where((before < NEAR) & (after > RANGES), np.ptp(last, axis=1), 0)


def _beyond(values: Floats, training: Floats) -> Floats:
    """By how many ranges the values lie outside all but the few most extreme in training."""
    count = int(np.clip(len(training) // 100, 1, MOST))
    low, middle, high = np.sort(training)[[count, len(training) // 2, -1 - count]]
    if not low < middle < high:  # an intermittent series is all in its rare values
        return np.zeros_like(values)
    return np.asarray(np.maximum(low - values, values - high) / (high - low))
