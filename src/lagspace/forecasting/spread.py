"""How wide an interval should be: the held-out errors, scaled to the situation."""

import numpy as np
from scipy.special import stdtrit

from lagspace.forecasting.origins import Origins, bands, rms
from lagspace.forecasting.rules import Rule
from lagspace.runtime.types import Floats
from lagspace.series.lags import reach

DRAWS = 499
#: So many one-step errors, each counting less than the next, say how hard the series has lately
#: been to forecast.
RECENT, FADING = 40, 0.93
#: Errors grow as a power of that, and of the level. These are the powers before any evidence.
PRIOR_POWERS = 0.5, 0.5
#: What is assumed counts as this many independent errors: about the growth from one step to the
#: next, and about the shape, which is Student's with five degrees of freedom.
GROWTH_PRIOR, SHAPE_PRIOR = 5, 30
#: Even an exact fit may be out by this share of the series' spread.
ROUND_OFF = 1e-11
TINY = np.finfo(float).tiny


class Spread:
    """An error is its step's size, times a factor for the situation, times a draw of one shape."""

    def __init__(self, linear: Rule, origins: Origins, mean: Floats, errors: Floats) -> None:
        values = origins.recording.present
        self.linear, self.typical = linear, values.mean() if values.min() >= 0 else None
        self.usual = np.nanmean(self._recent_errors(origins)) + TINY if len(origins) else TINY
        signs = self._signs(origins, mean)
        self.limits = np.quantile(signs[..., :1], [0, 1], axis=1, keepdims=True)
        self.powers = np.empty((2, 1, errors.shape[1]))
        for steps in bands(errors.shape[1]):
            self.powers[:, 0, steps] = _powers(signs[..., steps], errors[:, steps])[:, np.newaxis]
        scaled = -errors / self._factor(signs)
        counts = _independent(scaled, len(values))
        # Few stretches of a step's length show too little of what can happen.
        doubt = 1 + (3 + np.arange(len(counts))) / len(values)
        self.sizes = error_growth(scaled, len(values)) * doubt.clip(max=1.5)
        self.sizes += ROUND_OFF * values.std()
        self.offsets = _draws(scaled / _size(scaled), counts)

    def scale(self, origins: Origins, mean: Floats) -> Floats:
        """The size of each forecast's error, (origin, step), by which `offsets` are multiplied."""
        scale: Floats = self.sizes[: mean.shape[1]] * self._factor(self._signs(origins, mean))
        return scale

    def _factor(self, signs: Floats) -> Floats:
        within = signs.clip(self.limits[0] - 1, self.limits[1] + 1)
        return np.asarray(np.exp((within * self.powers[..., : signs.shape[2]]).sum(axis=0)))

    def _recent_errors(self, origins: Origins) -> Floats:
        """The sizes of the linear rule's last one-step errors, (origin, step back)."""
        lags = np.array([lag.steps for lag in self.linear.inputs], np.intp)
        back = np.arange(RECENT)
        values = origins.along(-1 - np.arange(RECENT + reach(self.linear.inputs)))
        past = values[:, back[:, np.newaxis] + lags].reshape(len(values) * RECENT, len(lags))
        return np.abs(self.linear.predict(past).reshape(-1, RECENT) - values[:, :RECENT])

    def _signs(self, origins: Origins, mean: Floats) -> Floats:
        """(2, origin, step): the logarithms of the recent errors' size, and of the level."""
        recent, fading = self._recent_errors(origins) / self.usual, FADING ** np.arange(RECENT)
        # Two usual errors stand in for those that a short or gappy history lacks.
        lately = (np.nan_to_num(recent) @ fading + 2) / (~np.isnan(recent) @ fading + 2)
        level = np.abs(np.nan_to_num(mean)) / self.typical + 0.1 if self.typical else 1
        return np.log(np.broadcast_arrays(lately[:, np.newaxis], level, mean)[:2])


def error_growth(errors: Floats, length: int) -> Floats:
    """The errors' size by step. Where they are few, it goes on growing as it has been."""
    logs, counts = np.log(_size(errors)), _independent(errors, length)
    trusts = counts**2 / (counts**2 + GROWTH_PRIOR**2)
    sizes, power = np.full(len(logs), next(iter(logs[counts > 0]), 0.0)), 0.5
    for h in range(1, len(logs)):
        sizes[h] = sizes[h - 1] + power * np.log1p(1 / h)
        if counts[h]:
            sizes[h] += trusts[h] * (logs[h] - sizes[h])
        half = (h - 1) // 2
        seen = np.clip((sizes[h] - sizes[half]) / np.log((h + 1) / (half + 1)), 0, 1)
        power += trusts[h] * (seen - power)
    return np.asarray(np.exp(sizes))


def _size(errors: Floats) -> Floats:
    """By step, the root mean square, with no error counted as more than thrice the ninth decile."""
    sizes = np.sort(np.abs(errors), axis=0)
    ninth = (0.9 * np.count_nonzero(~np.isnan(sizes), axis=0)).astype(np.intp)
    cap = 3 * sizes[ninth, np.arange(len(ninth))] + 0.1 * rms(errors)
    return rms(np.minimum(sizes, cap)) + TINY


def _independent(errors: Floats, length: int) -> Floats:
    """By step, about how many of the errors don't overlap."""
    counts = np.count_nonzero(~np.isnan(errors), axis=0)
    return np.asarray(np.minimum(counts, length / np.arange(1, len(counts) + 1)))


def _powers(signs: Floats, errors: Floats) -> Floats:
    """The slopes of the errors' log sizes on the two signs, by ridge regression."""
    known = ~np.isnan(errors)
    if not known.any():
        return np.array(PRIOR_POWERS)
    given, sizes = signs[:, known].T, np.abs(errors[known])
    given = given - given.mean(axis=0)
    logs = np.log(sizes + 0.1 * np.median(sizes) + 0.01 * sizes.mean() + TINY)
    ridge = errors.shape[1]
    moments = given.T @ (logs - logs.mean()) + ridge * np.array(PRIOR_POWERS)
    return np.linalg.solve(given.T @ given + ridge * np.eye(2), moments).clip(0, 1)


def _draws(errors: Floats, counts: Floats) -> Floats:
    """Equally likely paths, (step, draw), from standardised errors (origin, step).

    Each step's values are the quantiles of its band's errors. Their order is that of Gaussian
    paths with the errors' own correlations, so that steps can be summed.
    """
    chances = np.arange(1, DRAWS + 1) / (DRAWS + 1)
    assumed = stdtrit(5, chances) * np.sqrt(3 / 5)
    mixing, draws = np.random.default_rng(0).standard_normal((len(errors), DRAWS)), []
    gaussian = np.arange(DRAWS, dtype=float)
    for steps in bands(errors.shape[1]):
        pooled, trust = errors[:, steps], counts[steps[0]] / (counts[steps[0]] + SHAPE_PRIOR)
        pooled = pooled[~np.isnan(pooled)]
        seen = np.quantile(pooled, chances, method="weibull") if len(pooled) else assumed
        quantiles = assumed + trust * (seen - assumed)
        for step in steps:
            gaussian = (
                np.nan_to_num(errors[:, step]).clip(-5, 5) @ mixing if counts[step] else gaussian
            )
            draws.append(quantiles[gaussian.argsort().argsort()])
    return np.array(draws)
