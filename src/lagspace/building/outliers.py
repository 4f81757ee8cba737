"""Values that were recorded wrongly, told from shocks that the series really had."""

import numpy as np

from lagspace.models.model import Model
from lagspace.runtime.types import Booleans, Floats, Integers
from lagspace.series.artifacts import MOST_SPIKES
from lagspace.series.recording import Recording

#: An error is wild at this many robust standard deviations.
WILD = 5
#: The 90th percentile of a standard normal's size.
NORMAL_90 = 1.645
#: A shock is real if the next values follow it by this much deviance, and this share of its square.
FOLLOWED, ECHO = 6, 0.02
#: Outliers are left in unless they cause this share of the squared error.
MATERIAL = 0.05


def far_out(values: Floats) -> Booleans:
    """The values that lie outside the middle 95% by more than 0.6 of its width."""
    low, high = np.quantile(values[~np.isnan(values)], [MOST_SPIKES, 1 - MOST_SPIKES])
    margin = 0.6 * (high - low) or np.inf
    return np.array((values < low - margin) | (values > high + margin))


def misrecorded(model: Model, recording: Recording) -> Integers:
    """The times of values that a model can't explain, and that the next values don't follow."""
    model, recording = model.on_own_scale(recording)
    values, times = recording.values, recording.times(model.inputs)
    if np.mean(values[times] == values[times].min()) > 0.5:  # rare events are all that it has
        return times[:0]

    def errors_of(series: Floats) -> Floats:
        predictions = model.evaluate(recording.past(model.inputs, times, series))
        return recording.spread(series[times] - predictions, times)

    errors = errors_of(values)
    noise = max(np.quantile(np.abs(errors[times]), 0.9) / NORMAL_90, 1e-9 * recording.scale)
    wild = np.abs(errors) > WILD * noise
    # A value with no row of its own has only its size to be judged by.
    rowless = np.isnan(errors) & far_out(values)
    suspects = np.flatnonzero(wild | rowless)
    steps = np.array([lag.steps for lag in model.inputs if not lag.is_driver], np.intp)
    suspects = suspects[~np.isin(suspects[:, np.newaxis] - steps, suspects).any(axis=1)]
    if not len(suspects):
        return suspects
    mended = values.copy()
    mended[suspects] -= np.where(rowless, values - np.nanmedian(values), errors)[suspects]
    # A far-out next value that is wild whether or not the suspect is mended shares its fate.
    still = errors_of(mended)
    paired = np.append(wild & far_out(values) & (np.abs(still) > WILD * noise), False)[suspects + 1]
    seconds = suspects[paired] + 1
    mended[seconds] -= still[seconds]
    harms = np.append(np.nan_to_num(errors_of(mended) ** 2 - errors**2), 0)
    harms[seconds] = 0

    def harm_after(times: Integers) -> Floats:
        return np.array(harms[np.minimum(times[:, np.newaxis] + steps, len(values))].sum(axis=1))

    harm = harm_after(suspects) + paired * harm_after(suspects + 1)
    lone = harm < FOLLOWED * noise**2 + ECHO * np.nan_to_num(errors[suspects]) ** 2
    gain = np.nansum(errors[suspects[lone]] ** 2) - harm[lone].sum()
    wrong = suspects[lone & (gain > MATERIAL * np.nansum(errors**2))]
    return np.union1d(wrong, np.intersect1d(wrong + 1, seconds))
