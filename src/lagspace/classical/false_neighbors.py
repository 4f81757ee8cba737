"""Kennel, Brown and Abarbanel's false nearest neighbours."""

from functools import partial

import numpy as np
import pandas as pd

from lagspace.neighbors.nearest import Nearest
from lagspace.results.axes import BLUE, Axes, labelled
from lagspace.results.result import Result, result
from lagspace.runtime.arguments import MAX_LAGS, check_integer, check_positive
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Integers, SeriesLike, Workers
from lagspace.runtime.workers import run
from lagspace.series.artifacts import rounding_step
from lagspace.series.inputs import as_recording
from lagspace.series.lags import consecutive
from lagspace.series.memory import theiler_window
from lagspace.series.recording import LagTable, Recording
from lagspace.series.splits import evenly

#: A dimension is enough once no more than this share of the neighbours is false.
FEW = 0.01
#: A neighbour is false, too, if it ends up this many standard deviations away.
FAR = 2
#: In enough dimensions any neighbour passes those tests, as none is near. So neighbours must also
#: stay together: by the time the series has moved on, this share as far apart as it has moved.
TOGETHER = 0.4
MAX_ROWS, LEAST_ROWS = 5000, 30


@result
class FalseNeighbors(Result):
    """The share of nearest neighbours that the next value pulls apart."""

    #: By embedding dimension.
    fraction: dict[int, float]
    #: How far apart neighbours are a decorrelation time later, over how far each has moved.
    separation: dict[int, float]
    #: The least dimension with at most 1% false and a separation of at most 0.4, or None.
    dimension: int | None
    delay: int
    theiler: int
    rows: int
    #: How many rows had their neighbour examined; fewer than `rows` past `max_rows`.
    scored_rows: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if self.rows < LEAST_ROWS:
            return f"No dimension: {self.rows} rows are too few to tell, and it takes {LEAST_ROWS}."
        if self.dimension is None and min(self.fraction.values()) <= FEW:
            return (
                "No dimension: where few neighbours are false, they soon part all the same, as "
                "with correlated noise; select_order allows for noise."
            )
        if self.dimension is None:
            return (
                f"At least {min(self.fraction.values()):.1%} of neighbours are false in every "
                "dimension, as with noise; select_order allows for noise."
            )
        return f"Dimension {self.dimension} is enough: at most {FEW:.0%} of neighbours are false."

    @property
    def details(self) -> list[str]:
        """The settings."""
        rows = f"{self.scored_rows:,} of {self.rows:,} rows examined"
        return [f"Delay {self.delay}, Theiler window {self.theiler}, {rows}."]

    def to_frame(self) -> pd.DataFrame:
        """A row for each dimension."""
        return self._tabulate("dimension", "fraction", "separation")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The false share by dimension."""
        ax = labelled(ax, "False nearest neighbours", "dimension", "share false", whole_x=True)
        ax.plot(self.to_frame()["fraction"], "o-", color=BLUE)
        return ax


@checks_options
def false_neighbors(
    x: SeriesLike,
    max_dim: int = 10,
    *,
    ratio: float = 10,
    delay: int = 1,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    workers: Workers = 1,
) -> FalseNeighbors:
    """Find the embedding dimension of a deterministic series; for a noisy one, use `select_order`.

    A nearest neighbour is false if the next value pulls the two vectors far apart.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_dim : int
        The largest embedding dimension.
    ratio : float
        How many times further apart the next values must be, for a neighbour to be false.
    theiler : int, optional
        By default, the time for which the series stays correlated.
    max_rows : int or None
        On a longer series, examine the neighbours of this many evenly spread rows.
    delay, workers
        The spacing of the lags and the threads; see :doc:`/conventions`.

    Returns
    -------
    FalseNeighbors
        The `fraction` that is false in each dimension, and the least `dimension` with at most 1%
        whose neighbours stay together; None for noise.

    Notes
    -----
    With R the Euclidean distance from a vector of lags to its nearest neighbour, and g the
    difference of their next values, the neighbour is false if g > ratio R or √(R² + g²) > 2 sd.
    Correlated noise passes that test in a few dimensions. So one decorrelation time later, the
    neighbours' mean distance must also be at most 0.4 of the mean distance that each has moved.

    References
    ----------
    Kennel, Brown and Abarbanel (1992), Physical Review A 45, 3403-3411.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.false_neighbors(ls.datasets.henon(2000, rng=0), 4).dimension
    2
    """
    lags = consecutive(check_integer("max_dim", max_dim, most=MAX_LAGS), delay)
    recording = as_recording(x)
    theiler = theiler_window(recording, theiler)
    table = recording.table(lags, recording.times(lags, least=2 * theiler + 2))
    scored = evenly(len(table.times), max_rows)
    # Vectors that agree only through rounding are still about half a step apart.
    least = max(rounding_step(table.target, 0) / 2, 1e-12 * recording.scale)
    ahead = max(theiler_window(recording, None) + 1 - delay, 0)
    measure = partial(
        _measure, recording, table, scored, check_positive("ratio", ratio), least, theiler, ahead
    )
    dims = range(1, max_dim + 1)
    found = zip(*run(measure, dims, workers, "Finding neighbours"), strict=True)
    fraction, separation = (dict(zip(dims, each, strict=True)) for each in found)
    enough = [dim for dim in dims if fraction[dim] <= FEW and separation[dim] <= TOGETHER]
    dimension = enough[0] if enough and len(table.times) >= LEAST_ROWS else None
    return FalseNeighbors(
        fraction, separation, dimension, delay, theiler, len(table.times), len(scored)
    )


def _measure(
    recording: Recording,
    table: LagTable,
    scored: Integers,
    ratio: float,
    least: float,
    theiler: int,
    ahead: int,
    dim: int,
) -> tuple[float, float]:
    """The share of false neighbours, and their separation so many samples after the next value."""
    points = table.past[:, :dim]
    found = Nearest(points, table.clock).query(points[scored], 1, table.clock[scored], theiler)
    distance, nearest = np.maximum(found[0][:, 0], least), found[1][:, 0]
    gap = np.abs(table.target[nearest] - table.target[scored])
    false = (gap > ratio * distance) | (np.hypot(distance, gap) > FAR * table.scale)

    own, other = recording.later(table.times[[scored, nearest]], ahead)
    known = ~np.isnan(own + other)
    apart, moved = (np.abs(own - each)[known].sum() for each in (other, points[scored, 0]))
    return float(false.mean()), float(apart / moved if moved else np.inf if apart else 0)
