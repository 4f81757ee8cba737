"""How wide an interval should be: the errors seen in training, scaled to the situation."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lagspace.forecasting.contexts import RECENT, Outlook
from lagspace.forecasting.library import Library
from lagspace.runtime.types import Booleans, Floats

#: Few stretches of a horizon's length show too little of what can happen, so intervals are
#: widened by this much over their number.
DOUBT = 8
#: A series may grow wilder than it ever was in training, so recent errors always count.
LEAST_POWERS = 0.7, 0


class Spread:
    """Errors grow with how hard the series has lately been to forecast, and often with its level.

    Both powers are fitted to held-out errors, whose quantiles then give the intervals.
    """

    def __init__(
        self, linear: Library, linear_error: Floats, contexts: Floats, mean: Floats, errors: Floats
    ) -> None:
        self.linear, self.linear_error = linear, linear_error
        signs = self._signs(contexts, mean)
        self.limits = np.quantile(signs, [0, 1], axis=1, keepdims=True)
        self.powers = np.zeros((2, 1, errors.shape[1]))
        self.offsets = np.empty((1, *errors.T.shape))
        for h, column in enumerate(errors.T):
            known = ~np.isnan(column)
            given, sizes = signs[:, known, h].T, np.abs(column[known])
            logs = np.log(sizes + 0.2 * sizes.mean() + np.finfo(float).tiny)
            slopes = np.linalg.lstsq(given - given.mean(axis=0), logs - logs.mean(), 1e-6)[0]
            self.powers[:, 0, h] = slopes.clip(LEAST_POWERS, 1)
            scaled = -column[known] / np.exp(given @ self.powers[:, 0, h])
            scaled *= 1 + min(DOUBT * (h + 1) / len(linear.points), 0.5)
            # Each origin keeps its place, so that the draws are whole paths and can be summed.
            self.offsets[0, h, known] = scaled
            self.offsets[0, h, ~known] = np.resize(scaled, np.count_nonzero(~known))

    def around(self, contexts: Floats, mean: Floats, strange: Booleans) -> Outlook:
        """The forecasts with their uncertainty.

        From a `strange` origin, unlike any in training, they are no surer than the linear AR's.
        """
        signs = self._signs(contexts, mean).clip(self.limits[0] - 1, self.limits[1] + 1)
        scale = np.exp((signs * self.powers).sum(axis=0))
        linear = self.linear_error / np.maximum(self.offsets[0].std(axis=1), 1e-100)
        scale[strange] = np.maximum(scale[strange], linear)
        floor = 0.0 if self.linear.low >= 0 and np.nanmin(contexts) >= 0 else -np.inf
        return Outlook(mean, scale, self.offsets, strange.astype(np.intp), floor)

    def _signs(self, contexts: Floats, mean: Floats) -> Floats:
        """(2, origin, horizon): the logs of the AR's recent one-step error, and of the level."""
        linear = self.linear
        depth = max(linear.coordinates.lags, default=1)
        before = sliding_window_view(contexts[:, 1:], depth, axis=1)[:, :RECENT].reshape(-1, depth)
        recent = np.abs(linear.direct(before, [None])[0].reshape(-1, RECENT) - contexts[:, :RECENT])
        usual = np.abs(linear.residuals).mean() + np.finfo(float).tiny
        # Two usual errors stand in for those that a short or gappy history lacks.
        lately = (np.nansum(recent, axis=1) / usual + 2) / (np.sum(~np.isnan(recent), axis=1) + 2)
        level = np.abs(mean) / (linear.high - linear.low) + 0.02 if linear.low >= 0 else 1
        return np.log(np.broadcast_arrays(lately[:, np.newaxis], level, mean)[:2])
