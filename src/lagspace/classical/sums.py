"""Grassberger and Procaccia's correlation sum."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lagspace.classical.embedding import count_embedded, embedding_times
from lagspace.neighbors.columns import Variable
from lagspace.results.axes import Axes, labelled, legend, shades
from lagspace.results.result import Result, result
from lagspace.runtime.arguments import MAX_LAGS, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Counts, Floats, Integers, SeriesLike, Workers
from lagspace.runtime.workers import run, spans
from lagspace.series.inputs import as_recording
from lagspace.series.lags import own_lags
from lagspace.series.recording import Recording
from lagspace.series.values import per_column

MAX_RADII = 10_000
#: Radii times dimensions times points that are counted in one pass.
PASS_VALUES = 2**23


@result
class CorrelationSum(Result):
    """The share of pairs that are close, by dimension and radius."""

    #: (dimension, radius)
    values: Floats
    counts: Counts
    dims: list[int]
    radii: Floats
    #: The number of pairs outside the Theiler window.
    pairs: int
    rows: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        return (
            f"The share of {self.pairs:,} pairs ({self.rows:,} rows) that is close, by dimension."
        )

    def to_frame(self) -> pd.DataFrame:
        """A row for each radius, and a column for each dimension."""
        return pd.DataFrame(self.values.T, pd.Index(self.radii, name="radius"), self.dims)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The sums against the radius, on logarithmic axes."""
        ax = labelled(ax, "Correlation sums", "radius", "share of pairs that are close")
        for dim, values, color in zip(self.dims, self.values, shades(len(self.dims)), strict=True):
            ax.loglog(self.radii, np.where(values, values, np.nan), color=color, label=f"m = {dim}")
        return legend(ax)


@checks_options
def correlation_sum(
    x: SeriesLike,
    dims: int | Sequence[int],
    radii: ArrayLike,
    *,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> CorrelationSum:
    """The exact share of pairs of delay vectors that are close, in the max norm.

    Every dimension uses the rows of the largest: dimension m is x[t] and the m - 1 before it.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    dims : int or sequence of int
        The dimensions; a number K means 1 to K.
    radii : float or sequence of float
        In the series' own units.
    delay, theiler, workers
        The spacing of the lags, the Theiler window, and the threads; see :doc:`/conventions`.

    Returns
    -------
    CorrelationSum
        The shares as `values`, and the `counts` behind them, each (dimension, radius).

    Notes
    -----
    C(m, r) is the number of pairs of times whose m values all differ by at most r, over the number
    of all pairs. Both leave out the pairs within the Theiler window.

    References
    ----------
    Grassberger and Procaccia (1983), Physical Review Letters 50, 346-349.

    Theiler (1986), Physical Review A 34, 2427-2432, for the window.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.correlation_sum([1, 2, 3, 4, 5, 6, 7, 8], [1], [1, 2]).counts
    array([[ 7, 13]])
    """
    chosen = [lag.steps for lag in own_lags(dims, name="dims")]
    largest = check_integer("a dimension", max(chosen), most=MAX_LAGS)
    count = check_integer("the number of radii", np.size(radii), most=MAX_RADII)
    recording = as_recording(x, vary=False)
    times = embedding_times(recording, largest, delay, theiler)
    sizes = np.array(per_column(radii, count, "radii"))
    return sums_at(recording, times, chosen, sizes, delay, theiler, workers)


def sums_at(
    recording: Recording,
    times: Integers,
    dims: list[int],
    radii: Floats,
    delay: int,
    theiler: int,
    workers: Workers,
) -> CorrelationSum:
    """The correlation sums over some rows."""
    variable, steps = Variable(recording.filled), [range(dim) for dim in (0, *dims)]

    def count(span: slice) -> Counts:
        column = variable.within(radii[span])
        return count_embedded(column, steps, recording, times, delay, theiler, workers)

    passes = spans(len(radii), PASS_VALUES // (max(dims) * len(recording.values)))
    counts = np.concatenate(run(count, passes, label="Counting pairs")).T
    total, close = counts[0], counts[1:]
    return CorrelationSum(close / total, close, dims, radii, int(total[0]), len(times))
