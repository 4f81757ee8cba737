"""A series as structural models take it: standardised, perhaps logged, and trial by trial."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lagspace.forecasting.origins import trial_edges
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag
from lagspace.series.recording import Recording
from lagspace.smoothing.structural import Structures


class Line(NamedTuple):
    """The series, or its logarithm, and some lags of its drivers, all standardised."""

    logged: bool
    centre: float
    unit: float
    lags: tuple[Lag, ...]
    centres: Floats
    units: Floats

    @classmethod
    def of(cls, recording: Recording, logged: bool, lags: tuple[Lag, ...]) -> "Line":
        """The standardisation that suits some training data."""
        values = np.log(recording.present) if logged else recording.present
        drivers = [recording.channel(lag.channel) for lag in lags]
        moments = (np.array([*map(moment, drivers)]) for moment in (np.nanmean, np.nanstd))
        return cls(logged, values.mean(), values.std(), lags, *moments)

    def trials(self, recording: Recording, last: int) -> Iterator[tuple[int, Floats, Floats]]:
        """For each trial within the `last` times: its start, its values and its drivers."""
        edges = np.unique(trial_edges(recording).clip(min=len(recording.values) - last))
        for start, stop in pairwise(edges.tolist()):
            values = recording.values[start:stop]
            if self.logged:
                values = np.log(np.where(values > 0, values, np.nan))
            drivers = np.full((stop - start, len(self.lags)), np.nan)
            for k, (name, steps) in enumerate(self.lags):
                drivers[steps:, k] = recording.channel(name)[start:stop][: -steps or None]
            yield start, (values - self.centre) / self.unit, self.standard(drivers)

    def standard(self, drivers: Floats) -> Floats:
        """Drivers' lags, (..., lag), standardised."""
        return (drivers - self.centres) / self.units

    def likelihoods(self, models: Structures, recording: Recording, last: int) -> Floats:
        """Each model's log likelihood of the `last` values, on their own scale."""
        sums, count, stretch = np.zeros((len(models.noises), 2)), 0, 0.0
        for _, values, drivers in self.trials(recording, last):
            sums += models.filter(values, drivers, np.empty(0, np.intp))[1]
            scored = values[~np.isnan(values + drivers.sum(axis=1))][1:]
            count += len(scored)
            stretch += (np.log(self.unit) + self.logged * (self.centre + self.unit * scored)).sum()
        variances = sums[:, 0] / max(count, 1) + 1e-20
        return np.asarray(-(count * np.log(variances) + sums[:, 1]) / 2 - stretch)
