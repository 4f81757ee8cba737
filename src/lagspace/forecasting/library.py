"""The training data in one set of coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lagspace.forecasting.origins import Origins
from lagspace.forecasting.warp import Warp
from lagspace.models.least_squares import RANK_TOLERANCE
from lagspace.neighbors.nearest import Nearest
from lagspace.reconstruction.directions import Space
from lagspace.runtime.types import Floats
from lagspace.series.lags import SERIES, Lag, describe_lags
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

#: Local fits weight their furthest neighbours least, so those needn't be exactly the nearest.
SLACK = 1.0
#: Neighbours are sought along this many principal axes. The rest hold little but noise.
SEARCHED_AXES = 7


@dataclass(frozen=True)
class Coordinates:
    """Lags, perhaps warped and tapered; or a space's directions."""

    lags: tuple[Lag, ...]
    space: Space | None = None
    warp: Warp | None = None
    #: The logarithm of how much less each lag counts in a distance than the one before.
    taper: float = 0.0

    def of(self, past: Floats) -> Floats:
        """The coordinates of rows of `lags`."""
        return self.space.project(past) if self.space else self.warped(past)

    def warped(self, values: Floats) -> Floats:
        """Values on the scale that the fits work on."""
        return self.warp.forward(values) if self.warp else values

    def unwarped(self, values: Floats) -> Floats:
        """Values on their own scale."""
        return self.warp.back(values) if self.warp else values

    def __str__(self) -> str:
        if self.space:
            return "the optimised space"
        return describe_lags(self.lags) + (" on a log scale" if self.warp else "")


@dataclass(frozen=True)
class Training:
    """What every candidate is fitted to, and how."""

    recording: Recording
    #: The most rows to use.
    cap: int | None
    #: A held-out forecast of some time uses no row that is within this of it.
    theiler: int
    #: How many steps are also forecast directly, without feeding any back.
    span: int = 1


class Baseline:
    """A least-squares fit of the futures to the first few coordinates, and what it leaves."""

    def __init__(self, points: Floats, futures: Floats, count: int) -> None:
        # Where gaps leave too few whole futures, the next value stands in for those missing.
        missing = np.isnan(futures)
        whole = np.flatnonzero(~missing.any(axis=1))
        rows = whole if len(whole) > 2 * count else np.arange(len(points))
        known = np.where(missing, futures[:, :1], futures)[rows]
        centre, level = points[rows, :count].mean(axis=0), known.mean(axis=0)
        design = points[rows, :count] - centre
        self.slopes = np.linalg.lstsq(design, known - level, RANK_TOLERANCE)[0]
        self.level = level - centre @ self.slopes
        self.residuals = np.nan_to_num(futures - self(points))

    def __call__(self, points: Floats) -> Floats:
        """The fit at some points, (point, step)."""
        fitted: Floats = self.level + points[:, : len(self.slopes)] @ self.slopes
        return fitted


class Library:
    """Each training row's standardised coordinates, and the next values of one channel."""

    def __init__(self, training: Training, coordinates: Coordinates, channel: str = SERIES) -> None:
        recording, lags = training.recording, coordinates.lags
        times = recording.predictable([Lag(channel, 0), *lags])
        self.times = times[evenly(len(times), training.cap)]
        self.coordinates, self.theiler = coordinates, training.theiler
        self.clock = recording.clock[self.times]
        futures = Origins(recording, self.times).after(training.span, channel)
        self.futures = coordinates.warped(futures)
        points = coordinates.of(recording.past(lags, self.times))
        self.centre, units = points.mean(axis=0), points.std(axis=0)
        fading = np.exp(coordinates.taper * np.arange(len(units)))
        self.units = np.where(units > 0, units, 1) * fading
        self.points = np.ascontiguousarray((points - self.centre) / self.units)

    @property
    def room(self) -> int:
        """The neighbours that any held-out forecast may use."""
        return len(self.points) - 2 * self.theiler - 1

    def remoteness(self, past: Floats, clock: Floats | None) -> Floats:
        """How far some rows of the lags are from the nearest training row that they may use."""
        return self.nearest.query(self.locate(past) @ self.axes, 1, clock, self.theiler)[0][:, 0]

    def locate(self, past: Floats) -> Floats:
        """Rows of the lags as points."""
        return np.ascontiguousarray((self.coordinates.of(past) - self.centre) / self.units)

    @cached_property
    def plane(self) -> Baseline:
        """The linear fit to all the coordinates."""
        return Baseline(self.points, self.futures, self.points.shape[1])

    @cached_property
    def line(self) -> Baseline:
        """That to the first alone. A flow's plane has huge slopes, which a curve can't undo."""
        return Baseline(self.points, self.futures, 1)

    @cached_property
    def mean(self) -> Baseline:
        """That to none."""
        return Baseline(self.points, self.futures, 0)

    @cached_property
    def axes(self) -> Floats:
        """The main principal axes, (coordinate, axis), along which a tree splits well."""
        return np.linalg.eigh(self.points.T @ self.points)[1][:, -SEARCHED_AXES:]

    @cached_property
    def nearest(self) -> Nearest:
        """The rows along `axes`, ready for neighbour queries."""
        return Nearest(self.points @ self.axes, self.clock, slack=SLACK)
