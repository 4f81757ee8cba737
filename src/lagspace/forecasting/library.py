"""The training data in one set of coordinates, and the forecasts that come from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lagspace.forecasting.contexts import advanced, futures_at
from lagspace.forecasting.warp import Warp
from lagspace.models.least_squares import RANK_TOLERANCE
from lagspace.neighbors.nearest import Nearest
from lagspace.reconstruction.directions import Space
from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint
from lagspace.series.lags import Lag, describe_lags
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly
from lagspace.smoothing.local import LocalFit

#: Direct forecasts need rows whose whole future is known: at least this share of the rows,
DIRECT_SHARE = 0.3
#: and no more than this many values in all. Otherwise forecasts are only iterated.
MOST_FUTURES = 2**20
#: A forecast may leave the range seen so far by this share of it for each step ahead.
LEEWAY = 0.05
#: Local fits weight their furthest neighbours least, so those needn't be exactly the nearest.
SLACK = 0.5


class HeldOut(NamedTuple):
    """For origins inside the training data: the neighbours that they may not use."""

    times: Floats
    theiler: int


@dataclass(frozen=True)
class Coordinates:
    """Plain lags, perhaps of the warped series; or a space's directions."""

    lags: tuple[int, ...]
    space: Space | None = None
    warp: Warp | None = None

    def of(self, past: Floats) -> Floats:
        """The coordinates of rows of `lags`."""
        return self.space.project(past) if self.space else self.warped(past)

    def warped(self, values: Floats) -> Floats:
        """Values on the scale that the fits work on."""
        return self.warp.forward(values) if self.warp else values

    def __str__(self) -> str:
        if self.space:
            return "the optimised space"
        return describe_lags(self.lags) + (" on a log scale" if self.warp else "")


class Library:
    """Each training row's coordinates and future.

    Local fits work on what a linear fit leaves, so that they fall back on it far from the data.
    """

    def __init__(
        self, recording: Recording, coordinates: Coordinates, horizon: int, cap: int | None
    ) -> None:
        lags = [*map(Lag.of, coordinates.lags)]
        times = recording.times(lags)
        times = times[evenly(len(times), cap)]
        futures = futures_at(
            recording, times, horizon if horizon * len(times) <= MOST_FUTURES else 1
        )
        whole = ~np.isnan(futures).any(axis=1)
        if whole.mean() < DIRECT_SHARE or whole.sum() < 2 * len(coordinates.lags) + 10:
            futures, whole = futures[:, :1], np.ones(len(times), bool)
        times, futures = times[whole], coordinates.warped(futures[whole])
        self.coordinates, self.clock, self.next = (
            coordinates,
            recording.clock[times],
            futures[:, 0].copy(),
        )
        self.low, self.high = recording.present.min(), recording.present.max()

        points = coordinates.of(recording.past(lags, times))
        self.centre, units = points.mean(axis=0), points.std(axis=0)
        self.units = np.where(units > 0, units, 1)
        self.points = np.ascontiguousarray((points - self.centre) / self.units)
        self.level = futures.mean(axis=0)
        self.slopes = np.linalg.lstsq(self.points, futures - self.level, RANK_TOLERANCE)[0]
        self.residuals = futures - self.level - self.points @ self.slopes
        self.largest = 1.5 * np.abs(self.residuals).max(axis=0)

    @cached_property
    def nearest(self) -> Nearest:
        """The rows, ready for neighbour queries."""
        return Nearest(self.points, self.clock, slack=SLACK)

    def locate(self, contexts: Floats) -> Floats:
        """Contexts as points."""
        past = contexts[:, np.array(self.coordinates.lags, np.intp) - 1]
        return np.ascontiguousarray((self.coordinates.of(past) - self.centre) / self.units)

    def direct(
        self, contexts: Floats, fits: Sequence[LocalFit | None], held_out: HeldOut | None = None
    ) -> list[Floats]:
        """Each fit's forecasts, (origin, horizon), from one search for neighbours."""
        queries = self.locate(contexts)
        linear = self.level + queries @ self.slopes
        if most := max(fit.neighbors if fit else 0 for fit in fits):
            found = self.nearest.query(queries, most, *(held_out or ()))
        forecasts = []
        for fit in fits:
            local = fit.apply(self.points, self.residuals, queries, *found) if fit else 0
            forecasts.append(
                self._bounded(linear + np.clip(local, -self.largest, self.largest), contexts)
            )
        return forecasts

    def iterated(
        self, contexts: Floats, fit: LocalFit | None, horizon: int, held_out: HeldOut | None = None
    ) -> Floats:
        """One-step forecasts, each fed back as if it had been observed."""
        path = np.empty((len(contexts), horizon))
        for step in range(horizon):
            checkpoint()
            path[:, step] = self.direct(contexts, [fit], held_out)[0][:, 0]
            contexts = advanced(contexts, path[:, step])
            held_out = held_out and HeldOut(held_out.times + 1, held_out.theiler)
        return path

    def _bounded(self, warped: Floats, contexts: Floats) -> Floats:
        """Forecasts on the series' own scale, kept from running away."""
        leeway = LEEWAY * (self.high - self.low) * np.arange(1, warped.shape[1] + 1)
        low, high = np.minimum(self.low, contexts[:, :1]), np.maximum(self.high, contexts[:, :1])
        # A series that has never been negative is not forecast to be.
        floor = np.where(low >= 0, np.maximum(low - leeway, 0), low - leeway)
        warped = warped.clip(self.coordinates.warped(floor), self.coordinates.warped(high + leeway))
        return self.coordinates.warp.back(warped) if self.coordinates.warp else warped
