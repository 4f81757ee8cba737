"""Trend, growth and season: structural models, averaged by how well each explains the series."""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from lagspace.forecasting.candidates import Candidate, Iterated
from lagspace.forecasting.line import Line
from lagspace.forecasting.origins import Origins
from lagspace.forecasting.seasons import find_seasons
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag, describe_lags, join_words, reach
from lagspace.series.recording import Recording
from lagspace.smoothing.structural import Structures

MODELS = 128
#: Likelihoods are raised to this power: no model is true, and a broader average forecasts better.
TEMPER = 0.5
#: The best models are kept, as many as can filter this many values in all.
FILTERED = 20_000


class Family(NamedTuple):
    """Models on one scale, with their shares of the average."""

    line: Line
    models: Structures
    weights: Floats


class Trend(Candidate):
    """The models of the series, and of its logarithm if it has one, weighted by likelihood.

    Each forecast uses only what came before it, and no season is longer than `longest`.
    `drivers` forecasts the channels of `lags`.
    """

    def __init__(
        self,
        recording: Recording,
        longest: int,
        lags: tuple[Lag, ...] = (),
        drivers: Iterated | None = None,
    ) -> None:
        seasons = find_seasons(recording, longest, lags)
        length, period = len(recording.values), max((each.period for each in seasons), default=0)
        screened, kept = int(max(300, 3 * period)), int(np.clip(FILTERED // length, 2, MODELS // 2))
        models, families = Structures.sample(MODELS, seasons, len(lags)), []
        for logged in (False, True)[: 1 + (recording.present.min() > 0)]:
            line = Line.of(recording, logged, lags)
            scores = line.likelihoods(models, recording, screened)
            best = np.argsort(-scores)[: max(kept, 8)]
            scores = scores[best]
            if length > screened:
                scores = line.likelihoods(models.take(best), recording, 10 * screened)
            order = np.argsort(-scores)[:kept]
            families.append(Family(line, models.take(best[order]), scores[order]))
        weights = softmax(TEMPER * np.array([family.weights for family in families]))
        weights[weights < 1e-3 * weights.max()] = 0
        self.families = [
            Family(line, models.take(np.flatnonzero(share)), share[share > 0] / weights.sum())
            for (line, models, _), share in zip(families, weights, strict=True)
            if share.any()
        ]
        self.seasons, self.drivers = seasons, drivers
        self.inputs = drivers.inputs if drivers else ()
        self.window = max(reach(self.inputs), ceil(period) + 1)

    def forecast(self, origins: Origins, steps: int) -> Floats:
        """(origin, step)."""
        order, lags = origins.times.argsort(), self.families[0].line.lags
        times, ahead = origins.times[order], self._drivers_ahead(origins, steps, lags)[order]
        forecasts = np.zeros((len(times), steps))
        for line, models, weights in self.families:
            for start, values, drivers in line.trials(
                origins.recording, len(origins.recording.values)
            ):
                these = slice(*times.searchsorted([start, start + len(values)], side="right"))
                if len(within := times[these] - start):
                    states = models.filter(values[: within[-1]], drivers, within)[0]
                    shares, future = weights / weights.sum(), line.standard(ahead[these])
                    path = line.centre + line.unit * models.extend(states, shares, within, future)
                    if line.logged:
                        path = np.exp(path.clip(max=line.centre + 70))
                    forecasts[order[these]] += weights.sum() * path
        return forecasts

    def _drivers_ahead(self, origins: Origins, steps: int, lags: tuple[Lag, ...]) -> Floats:
        """The drivers' lags over the horizon, (origin, step, lag)."""
        ahead = np.empty((len(origins), steps, len(lags)))
        paths = self.drivers.paths(origins, steps) if self.drivers else {}
        for k, (name, back) in enumerate(lags):
            ahead[..., k] = np.hstack([origins.before(back, name), paths[name]])[:, :steps]
        return ahead

    def __str__(self) -> str:
        chief = max(self.families, key=lambda family: family.weights.sum()).line
        parts = ["growth" if chief.logged else "trend"]
        parts += [f"a season of {period:.5g} steps" for period, _ in self.seasons]
        return join_words(parts + [describe_lags(chief.lags)] * bool(chief.lags))
