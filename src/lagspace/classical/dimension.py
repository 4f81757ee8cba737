"""The correlation dimension D2 and the entropy K2, where the correlation sums scale."""

import math
from dataclasses import field

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from lagspace import defaults
from lagspace.classical.delay import select_delay
from lagspace.classical.embedding import embedding_times, follows_trend
from lagspace.classical.sums import CorrelationSum, sums_at
from lagspace.results.axes import ORANGE, Axes, labelled, legend, shades
from lagspace.results.result import Result, number, result, undecided
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Counts, Floats, SeriesLike, Workers
from lagspace.series.artifacts import rounding_step
from lagspace.series.inputs import as_recording
from lagspace.series.memory import theiler_window, trial_length
from lagspace.series.recording import Recording
from lagspace.series.scale import robust_scale
from lagspace.series.splits import evenly

#: Radii in standard deviations, half an octave apart.
RADII = 2 ** np.arange(-11, 0.1, 0.5)
#: A plateau spans this many dimensions and local slopes (two octaves), with so many pairs,
PLATEAU = 3, 4
LEAST_PAIRS = 1000
#: and its slopes vary by at most this share.
FLAT = 0.04
#: K2 has settled if it is the same in this many dimensions.
SETTLED = 4
MAX_ROWS, MAX_DIM = 30_000, 100
TOO_FEW = "too few pairs are close, or the rounding is too coarse, to see any scaling"


@result
class CorrelationDimension(Result):
    """D2 and K2, or NaN with the reason where the sums don't scale."""

    dimension: float
    #: The standard deviation of the local slopes across the plateau.
    dimension_error: float
    #: K2, in nats a sample, and how much it still moves with the dimension and the radius.
    entropy: float
    entropy_error: float
    #: Why there is no estimate, or None.
    reason: str | None
    #: The flattest stretch: its radii, its dimensions, and how much its slopes vary.
    scaling_range: tuple[float, float] | None
    dims: list[int]
    variation: float
    delay: int
    theiler: int
    rows: int
    available_rows: int
    #: By dimension, between each radius of `sums` and the next. NaN on too few pairs.
    slopes: Floats = field(repr=False)
    sums: CorrelationSum = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if self.reason:
            return f"No dimension can be claimed: {self.reason}."
        return (
            f"The correlation dimension is {self.dimension:.2f} ± {self.dimension_error:.2f}, and "
            f"the entropy K2 is {self.entropy:.3g} ± {self.entropy_error:.1g} nats a sample."
        )

    @property
    def details(self) -> list[str]:
        """What was chosen."""
        capped = f" of {self.available_rows:,} (max_rows)" * (self.rows < self.available_rows)
        lines = [f"Delay {self.delay}, Theiler window {self.theiler}, {self.rows:,} rows{capped}."]
        if self.scaling_range:
            low, high = self.scaling_range
            lines.append(
                f"The flattest range is radii {low:.3g} to {high:.3g} in dimensions "
                f"{self.dims[0]}-{self.dims[-1]}. The table gives the local slopes by dimension."
            )
        return lines

    def to_frame(self) -> pd.DataFrame:
        """The local slopes: a row for each radius, and a column for each dimension."""
        middles = np.sqrt(self.sums.radii[1:] * self.sums.radii[:-1])
        return pd.DataFrame(self.slopes.T, pd.Index(middles, name="radius"), self.sums.dims)

    def _display(self) -> pd.DataFrame:
        return self.to_frame().dropna(how="all").round(2).map(number).rename(index=number)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The local slopes, with the plateau. For the sums themselves, use `.sums.plot()`."""
        ax = labelled(ax, "Local slopes of the correlation sums", "radius", "slope")
        frame = self.to_frame()
        for (dim, slopes), color in zip(frame.items(), shades(frame.shape[1]), strict=True):
            ax.semilogx(slopes, color=color, label=f"m = {dim}")
        if self.scaling_range and not self.reason:
            level, label = [self.dimension] * 2, f"D2 = {self.dimension:.2f}"
            ax.plot(self.scaling_range, level, color=ORANGE, linewidth=4, label=label)
        return legend(ax)


@checks_options
def correlation_dimension(
    x: SeriesLike,
    max_dim: int = defaults.MAX_DIM,
    *,
    delay: int | None = None,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    workers: Workers = 1,
) -> CorrelationDimension:
    """Estimate the correlation dimension D2 and the entropy K2.

    The estimate comes from the flattest two octaves of radii across three consecutive
    dimensions. If the slopes there vary by more than 4%, the dimension is NaN.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_dim : int
        The largest embedding dimension.
    delay : int, optional
        By default, from `select_delay`.
    theiler : int, optional
        By default, three times the time for which the series stays correlated.
    max_rows : int or None
        On a longer series, use this many evenly spread rows.
    workers : int or map-like callable
        The number of threads, or -1 for all cores.

    Returns
    -------
    CorrelationDimension
        `dimension` and `entropy` with their errors; or NaN, with a warning and the `reason`.

    Notes
    -----
    At small radii r and large dimensions m, the `correlation_sum` scales as
    C(m, r) ∝ r^D2 exp(-m delay K2). So D2 is the slope of ln C against ln r, and
    K2 = ln(C(m, r) / C(m + 1, r)) / delay.

    References
    ----------
    Grassberger and Procaccia (1983), Physical Review Letters 50, 346-349, for D2; and Physical
    Review A 28, 2591-2593, for K2.

    Examples
    --------
    >>> import lagspace as ls
    >>> round(ls.correlation_dimension(ls.datasets.henon(5000, rng=0)).dimension, 1)
    1.2
    """
    max_dim = check_integer("max_dim", max_dim, least=PLATEAU[0], most=MAX_DIM)
    recording = as_recording(x)
    if delay is None:  # but not so long that most of a trial's rows are lost
        embedding_times(recording, max_dim, 1, 0, least=10)
        delay = max(1, min(select_delay(recording).delay, trial_length(recording) // (2 * max_dim)))
    theiler = theiler_window(recording, theiler, 3)
    available = embedding_times(recording, max_dim, delay, theiler, least=10)
    times = available[evenly(len(available), max_rows)]
    radii = _radii(recording)
    sums = sums_at(recording, times, [*range(1, max_dim + 1)], radii, delay, theiler, workers)
    logs = np.log(np.where(sums.counts >= LEAST_PAIRS, sums.counts, np.nan))
    slopes = np.diff(logs, axis=1) / np.diff(np.log(radii))

    dimension = dimension_error = entropy = entropy_error = variation = math.nan
    reason: str | None = TOO_FEW
    scaling_range, dims = None, []
    if (corner := _flattest(slopes)) is not None:
        m, r = corner
        plateau = slopes[m : m + PLATEAU[0], r : r + PLATEAU[1]]
        variation = float(plateau.std() / plateau.mean())
        scaling_range = float(radii[r]), float(radii[r + PLATEAU[1]])
        dims = sums.dims[m : m + PLATEAU[0]]
        reason = f"the slopes have no plateau (they vary by {variation:.0%} at best), as with noise"
        if follows_trend(recording, times):
            reason = "the series follows a trend, so it never returns to where it has been"
        elif variation <= FLAT:
            reason, dimension, dimension_error = None, float(plateau.mean()), float(plateau.std())
            scaling = radii[r : r + PLATEAU[1] + 1]
            drops = _drops(sums.counts[:, r : r + len(scaling)]) / delay
            # K2 is a limit in the dimension, so its error is how far from settled it is.
            entropy = float(drops[-2:].mean())
            beyond = _further_drops(recording, max_dim, scaling, delay, theiler, max_rows, workers)
            drift = np.vstack([drops, beyond])[-SETTLED:].mean() - entropy
            entropy_error = float(np.sqrt(np.mean((drops[-SETTLED:] - entropy) ** 2) + drift**2))
    found = CorrelationDimension(
        dimension=dimension,
        dimension_error=dimension_error,
        entropy=entropy,
        entropy_error=entropy_error,
        reason=reason,
        scaling_range=scaling_range,
        dims=dims,
        variation=variation,
        delay=delay,
        theiler=theiler,
        rows=len(times),
        available_rows=len(available),
        slopes=slopes,
        sums=sums,
    )
    if reason:
        undecided(found.conclusion)
    return found


def _drops(counts: Counts) -> Floats:
    """ln C(m, r) / C(m + 1, r), for the dimensions that have enough pairs at every radius."""
    return -np.diff(np.log(counts[(counts >= LEAST_PAIRS).all(axis=1)]), axis=0)


def _further_drops(
    recording: Recording,
    dim: int,
    radii: Floats,
    delay: int,
    theiler: int,
    max_rows: int | None,
    workers: Workers,
) -> Floats:
    """The drops a sample from one dimension up to twice that, as far as the gaps allow."""
    highest = max(dim, min(2 * dim, recording.affordable(delay) + 1))
    times = embedding_times(recording, highest, delay, 0)
    times, dims = times[evenly(len(times), max_rows)], [*range(dim, highest + 1)]
    return _drops(sums_at(recording, times, dims, radii, delay, theiler, workers).counts) / delay


def _radii(recording: Recording) -> Floats:
    values = np.sort(recording.present)
    radii: Floats = RADII * robust_scale(values)
    if step := rounding_step(values, 0):
        # On a grid the count is a staircase, whose middles lie halfway between steps.
        stairs = np.unique(np.rint(radii / step))
        return (stairs[stairs >= 2] + 0.5) * step if stairs[-1] >= 2 else radii[-1:]
    return radii


def _flattest(slopes: Floats) -> tuple[int, int] | None:
    """The corner of the block whose slopes vary least, if any block has enough pairs."""
    if slopes.shape[1] < PLATEAU[1]:
        return None
    blocks = sliding_window_view(slopes, PLATEAU)
    means = blocks.mean(axis=(2, 3))
    variation = blocks.std(axis=(2, 3)) / np.where(means > 0, means, np.nan)
    if np.isnan(variation).all():
        return None
    m, r = np.unravel_index(np.nanargmin(variation), variation.shape)
    return int(m), int(r)
