"""The spacing of the lags, for a series sampled faster than it changes."""

from dataclasses import field

import numpy as np
import pandas as pd

from lagspace.results.axes import BLUE, GREY, ORANGE, Axes, labelled, legend
from lagspace.results.result import Result, result
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, SeriesLike
from lagspace.runtime.workers import run
from lagspace.series.bins import bin_count, bins
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, consecutive
from lagspace.series.memory import autocorrelation, first_below, trial_length
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

MAX_ROWS, MAX_DELAY = 50_000, 10_000
#: The cells of equal width in which a minimum is first sought, and their blur in cells.
CELLS, BLUR = 64, 2.5


@result
class DelaySelection(Result):
    """A delay, and the time scales that it comes from. All are in samples."""

    delay: int
    #: The first minimum of the mutual information; None if it falls at every lag tried.
    information_minimum: int | None
    #: When the autocorrelation first falls to 1/e; None if it doesn't by `max_delay`.
    decorrelation_time: int | None
    #: The autocorrelation's integral up to its first zero, or else to `max_delay`.
    integral_time: float
    rows: int
    #: By lag. The information is in nats.
    mutual_information: dict[int, float] = field(repr=False)
    autocorrelation: dict[int, float] = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        if self.information_minimum is None and self.decorrelation_time is None:
            return f"The series is still correlated at a delay of {self.delay}, the longest tried."
        return f"Use a delay of {self.delay}."

    @property
    def details(self) -> list[str]:
        """The time scales."""
        return [
            f"First minimum of the mutual information: {self.information_minimum or 'none'}. "
            f"Autocorrelation down to 1/e: {self.decorrelation_time or 'never'}. The delay is the "
            f"smaller. Integral time scale: {self.integral_time:.3g}. {self.rows:,} rows."
        ]

    def to_frame(self) -> pd.DataFrame:
        """Both measures by lag."""
        return self._tabulate("lag", "mutual_information", "autocorrelation")

    def _display(self) -> pd.DataFrame:
        return pd.DataFrame()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Both measures by lag, with the delay."""
        ax = labelled(ax, "Memory by lag", "lag", "share of the value at lag 0", whole_x=True)
        frame = self.to_frame()
        for (name, values), color in zip(frame.items(), (BLUE, GREY), strict=True):
            ax.plot(values / values.iloc[0], color=color, label=str(name).replace("_", " "))
        ax.axvline(self.delay, color=ORANGE, label=f"delay {self.delay}")
        return legend(ax)


@checks_options
def select_delay(
    x: SeriesLike, max_delay: int | None = None, *, max_rows: int | None = MAX_ROWS
) -> DelaySelection:
    """Choose the spacing of the lags.

    The delay is the first minimum of the mutual information or the time at which the
    autocorrelation falls to 1/e, whichever is smaller. The first alone is useless for a map.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_delay : int, optional
        By default, a tenth of a trial's length, up to 10,000.
    max_rows : int or None
        On a longer series, the mutual information uses this many evenly spread rows.

    Returns
    -------
    DelaySelection
        The `delay`, with the mutual information and the autocorrelation by lag.

    Notes
    -----
    The mutual information at lag k is H(x) + H(xk) - H(x, xk), where H is the entropy over up to
    20 bins of equal size. Each lag uses the pairs that have no gap at either end. Bins make
    ripples, so the minimum is the lowest point within a fifth of where the information of slightly
    blurred values first rises.

    References
    ----------
    Fraser and Swinney (1986), Physical Review A 33, 1134-1140.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.select_delay(ls.datasets.henon(2000, rng=0)).delay
    1
    """
    recording = as_recording(x)
    recording.times(consecutive(2), least=8)
    if max_delay is None:
        max_delay = min(max(trial_length(recording) // 10, 2), MAX_DELAY)
    correlation = autocorrelation(recording, check_integer("max_delay", max_delay, most=MAX_DELAY))
    decorrelation = first_below(correlation)
    integral = float(correlation[: first_below(correlation, 0)].sum() - 0.5)

    # A minimum past the decorrelation time can't be chosen, so the search ends soon after it.
    longest = min(max_delay, max(30, 2 * (decorrelation or max_delay)))
    times = recording.times([Lag(SERIES, longest)], least=8)
    times = times[evenly(len(times), max_rows)]
    count, values = bin_count(len(times)), recording.present
    information = _information(recording, bins(values, count), np.eye(count), times, longest)
    # A clean curve crosses the bins' edges in ways that make ripples. Blurred cells have none.
    low, high = np.quantile(values, [0.01, 0.99])
    cells = np.searchsorted(np.linspace(low, high, CELLS + 1)[1:-1], values)
    blur = np.exp(-0.5 * (np.subtract.outer(np.arange(-8, CELLS + 8), range(CELLS)) / BLUR) ** 2)
    rises = np.flatnonzero(np.diff(_information(recording, cells, blur, times, longest)[1:]) > 0)
    minimum = None
    if len(rises):
        valley = int(rises[0]) + 1
        first = valley - valley // 5
        minimum = first + int(information[first : valley + valley // 5 + 1].argmin())
    return DelaySelection(
        min(minimum or max_delay, decorrelation or max_delay),
        minimum,
        decorrelation,
        integral,
        len(times),
        dict(enumerate(information.tolist())),
        dict(enumerate(correlation[: longest + 1].tolist())),
    )


def _information(
    recording: Recording, labels: Integers, blur: Floats, times: Integers, longest: int
) -> Floats:
    """The mutual information by lag, of labels that are each spread by a column of `blur`."""
    count = blur.shape[1]
    line = np.full(len(recording.values), count)  # the gaps have a label of their own
    line[~np.isnan(recording.values)] = labels
    now = line[times] * (count + 1)

    def at(lag: int) -> float:
        pairs = np.bincount(now + line[times - lag], minlength=(count + 1) ** 2)
        joint = blur @ pairs.reshape(count + 1, -1)[:count, :count] @ blur.T
        joint /= joint.sum() or 1
        return _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint)

    return np.array(run(at, range(longest + 1)))


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-shares @ np.log(shares))
