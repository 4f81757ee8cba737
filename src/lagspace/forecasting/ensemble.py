"""For each step, an average of the few candidates that did best on held-out training data."""

from collections.abc import Mapping

import numpy as np

from lagspace.forecasting.blend import weigh
from lagspace.forecasting.candidates import LEEWAY, Candidate, Iterated, lags_at
from lagspace.forecasting.origins import Origins, band
from lagspace.forecasting.outlook import Outlook
from lagspace.forecasting.rules import Given
from lagspace.forecasting.spread import Spread, error_growth
from lagspace.forecasting.wild import last_leap
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import SERIES

#: A recipe names this many candidates.
NAMED = 3


class Ensemble:
    """Candidates weighted by their forecasts from the validation `origins`, in `tried`.

    The first of them is the one to fall back on. The `linear` one shows how hard the series is
    to forecast, whether or not it takes part.
    """

    fallback = "Histories unlike any in training, so given at least the linear AR's interval"

    def __init__(
        self, origins: Origins, tried: Mapping[Candidate, Floats], linear: Iterated, horizon: int
    ) -> None:
        steps, present = band(horizon - 1).stop, origins.recording.present
        truth = origins.after(steps)
        shares, errors = weigh(
            [made - truth[:, : made.shape[1]] for made in tried.values()],
            [each.rule.parameters if each.rule else None for each in tried],
            origins,
        )
        if np.isnan(errors).all():
            raise ValueError("train is too short: it needs more values in a row, without gaps.")
        pairs = zip(tried, shares[:, :horizon], strict=True)
        self.weights = {each: share for each, share in pairs if share.any()}
        self.inputs = tuple(dict.fromkeys(lag for each in self.weights for lag in each.inputs))
        self.window = max(each.window for each in self.weights)
        self.horizon = horizon

        self.spread = Spread(linear.rules[SERIES], origins, truth + errors, errors)
        self.present = present
        self.first, self.never_negative = next(iter(tried)), present.min() >= 0
        self.range = np.quantile(present, [0, 1]) + LEEWAY * np.ptp(present) * np.array([-1, 1])
        chief = max(self.weights, key=lambda each: self.weights[each][0]).rule
        self.support, self.given = chief.support if chief else None, isinstance(chief, Given)
        if self.support:
            self.furthest = self._remoteness(origins).max()
        if self.support or self.given:
            plain = tried[linear] if linear in tried else linear.forecast(origins, steps)
            self.linear_error = error_growth(plain - truth, len(present))[:horizon]

    def forecast(self, origins: Origins, generator: np.random.Generator) -> Outlook:
        """The weighted average, with its uncertainty."""
        horizon, outside = self.horizon, self._outside(origins)
        mean = np.zeros((len(origins), horizon))
        instead = self.first.forecast(origins.take(outside), horizon) if len(outside) else mean[:0]
        for candidate, weights in self.weights.items():
            needed = int(np.flatnonzero(weights)[-1]) + 1
            forecasts = candidate.forecast(origins, needed)
            if _gives_way(candidate):
                forecasts[outside] = instead[:, :needed]
            mean[:, :needed] += weights[:needed] * forecasts
        scale, strange = self.spread.scale(origins, mean), np.zeros(len(origins), bool)
        if self.support:
            # From an origin unlike any in training, or just after a gap, a forecast is no surer
            # than the linear one.
            strange = self._remoteness(origins) > 1.5 * self.furthest + 1e-9
            read = [-lag.steps for lag in self.support.coordinates.lags if not lag.is_driver]
            unsure = strange | np.isnan(origins.along(np.array(read, np.intp))).any(axis=1)
            scale[unsure] = np.maximum(scale[unsure], self.linear_error)
        elif self.given:
            strange[outside], scale[outside] = True, np.maximum(scale[outside], self.linear_error)
        if not any(lag.is_driver for lag in self.inputs):
            # A wild last value may be a slip or a new level, and the interval must allow for both.
            scale = np.maximum(scale, last_leap(origins, self.present)[:, np.newaxis])
        # A series that has never been negative stays so, unless it is clearly heading there.
        recent = origins.along(np.arange(-self.window - 1, 0))
        stays = self.never_negative & ~(recent < 0).any(axis=1)
        floor = np.where(stays & (mean + 2 * scale >= 0).all(axis=1), 0, -np.inf)
        offsets = self.spread.offsets[np.newaxis, :horizon]
        return Outlook(mean.clip(min=floor[:, np.newaxis]), scale, offsets, 1 * strange, floor)

    def recipes(self, origin: Origins) -> list[str]:
        """How each step from one origin is forecast, in words."""
        outside, used = len(self._outside(origin)), dict[Candidate, Floats]()
        for candidate, weights in self.weights.items():
            acting = self.first if outside and _gives_way(candidate) else candidate
            used[acting] = weights + used.get(acting, 0)
        texts = {steps: _recipe(used, steps.start) for steps in set(map(band, range(self.horizon)))}
        return [texts[band(step)] for step in range(self.horizon)]

    def _outside(self, origins: Origins) -> Integers:
        """The origins whose last value is well outside the training range."""
        last = origins.before(1)
        return np.flatnonzero((last < self.range[0]) | (last > self.range[1]))

    def _remoteness(self, origins: Origins) -> Floats:
        assert self.support
        past = lags_at(origins, self.support.coordinates.lags)
        return self.support.remoteness(past, origins.clock if origins.held_out else None)


def _gives_way(candidate: Candidate) -> bool:
    """Outside the training range, a fit to neighbours knows nothing."""
    return bool(candidate.rule and candidate.rule.support)


def _recipe(weights: Mapping[Candidate, Floats], step: int) -> str:
    shares = {each: weights[each][step] for each in weights}
    used = sorted((each for each in shares if shares[each] > 1e-9), key=lambda k: -shares[k])
    named = "; ".join(f"{shares[each]:.0%} {each}" for each in used[:NAMED])
    return named + f"; and {len(used) - NAMED} more" * (len(used) > NAMED)
