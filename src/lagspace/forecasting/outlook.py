"""What every way of forecasting gives: forecasts from some origins, with their uncertainty."""

from typing import NamedTuple, Protocol

import numpy as np

from lagspace.forecasting.origins import Origins
from lagspace.runtime.types import Floats, Integers
from lagspace.series.lags import Lag


class Outlook(NamedTuple):
    """Forecasts from some origins."""

    #: (origin, step)
    mean: Floats
    #: What may happen is mean + scale * offsets, with offsets (origin or 1, step, draw).
    scale: Floats
    offsets: Floats
    #: For each origin: how often no training point was near, and the least value possible.
    empty: Integers
    floor: Floats

    def paths(self, origin: int) -> Floats:
        """One origin's equally likely values, (step, draw)."""
        offsets = self.offsets[origin % len(self.offsets)]
        paths: Floats = (self.mean[origin] + self.scale[origin] * offsets.T).T
        return paths.clip(min=self.floor[origin])

    def interval(self, level: float) -> Floats:
        """The central interval's ends, (2, origin, step)."""
        ends = self.mean + self.scale * central(self.offsets, level)
        return ends.clip(min=self.floor[:, np.newaxis])


class Engine(Protocol):
    """A fitted way of forecasting."""

    #: The lags that it needs at an origin, and how many values the trial must have by then.
    inputs: tuple[Lag, ...]
    window: int
    #: What `Outlook.empty` counts, in words.
    fallback: str

    def forecast(self, origins: Origins, generator: np.random.Generator) -> Outlook: ...

    def recipes(self, origin: Origins) -> list[str]: ...


def central(draws: Floats, level: float) -> Floats:
    """The ends of the interval that holds one more draw with this chance."""
    return np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1, method="weibull")
