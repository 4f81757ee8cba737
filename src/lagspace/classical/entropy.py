"""Richman and Moorman's sample entropy, at one time scale and at many."""

import math

import numpy as np
import pandas as pd

from lagspace.classical.embedding import count_embedded, embedding_times
from lagspace.neighbors.columns import Variable
from lagspace.results.axes import BLUE, Axes, labelled
from lagspace.results.result import Keyed, result, undecided
from lagspace.runtime.arguments import MAX_LAGS, check_integer, check_positive
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Lags, SeriesLike, Workers
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, consecutive, join_words, own_lags
from lagspace.series.recording import Recording

MU = 0.2


@result
class MultiscaleEntropy(Keyed[int, float]):
    """Sample entropy by time scale, as a mapping."""

    #: NaN where no longer template matches.
    entropy: dict[int, float]
    dim: int
    #: In the series' own units, and the same at every scale.
    radius: float

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        known = [f"{value:.3g} at scale {k}" for k, value in self.items() if not math.isnan(value)]
        ends = join_words(known[:1] + known[1:][-1:])
        return f"Sample entropy is {ends or 'undefined at every scale'}."

    @property
    def details(self) -> list[str]:
        """The settings."""
        return [f"Templates of {self.dim} values, within {self.radius:.3g} at every scale."]

    def to_frame(self) -> pd.DataFrame:
        """A row for each scale."""
        return self._tabulate("scale", "entropy")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The entropy by scale."""
        ax = labelled(ax, "Multiscale entropy", "scale", "sample entropy", whole_x=True)
        ax.plot(self.to_frame(), "o-", color=BLUE)
        return ax


@checks_options
def sample_entropy(
    x: SeriesLike,
    dim: int = 2,
    *,
    mu: float = MU,
    radius: float | None = None,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> float:
    """-ln P(the next values are close | the last `dim` values are close), exactly.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    dim : int
        The length of the templates.
    mu : float
        The radius, in standard deviations (ddof 0) of the whole series.
    radius : float, optional
        The radius in the series' own units, in place of `mu`, so that series can be compared.
    delay, theiler, workers
        The spacing of the lags, the Theiler window, and the threads; see :doc:`/conventions`.

    Returns
    -------
    float
        NaN, with a warning that gives the counts, if no longer template matches.

    Notes
    -----
    It is ln(B / A), where B pairs of times are close in the `dim` values before them, and A of
    those pairs are close in their own values too.

    References
    ----------
    Richman and Moorman (2000), American Journal of Physiology 278, H2039-H2049.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.sample_entropy([1, 2, 3] * 10)
    0.0
    """
    dim, recording = check_integer("dim", dim, least=0, most=MAX_LAGS), as_recording(x)
    longer, shorter = _matches(
        recording, dim, _radius(recording, mu, radius), delay, theiler, workers
    )
    if not longer:
        undecided(
            f"Sample entropy is undefined: {shorter} pairs match over {dim} values, and none over "
            f"{dim + 1}. Use a larger mu or radius, a smaller dim or a longer series."
        )
        return math.nan
    return math.log(shorter / longer)


@checks_options
def multiscale_entropy(
    x: SeriesLike,
    scales: Lags = 10,
    *,
    dim: int = 2,
    mu: float = MU,
    radius: float | None = None,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> MultiscaleEntropy:
    """The sample entropy of the means of 1, 2, 3, ... consecutive values.

    White noise loses entropy as the scale grows; a series with structure at many scales keeps it.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    scales : int or sequence of int
        How many values each mean is of; a number K means 1 to K.
    dim, mu, radius, workers
        As for `sample_entropy`. The radius is set once, by the series as given.
    delay, theiler
        As for `sample_entropy`, counted in means.

    Returns
    -------
    MultiscaleEntropy
        A mapping from each scale to its entropy; NaN, with a warning, where that is undefined.

    Notes
    -----
    The means don't overlap, and start afresh in each trial. One that takes in a gap is a gap.

    References
    ----------
    Costa, Goldberger and Peng (2002), Physical Review Letters 89, 068102, who use ``mu=0.15``.

    Examples
    --------
    >>> import lagspace as ls
    >>> import numpy as np
    >>> found = ls.multiscale_entropy(np.random.default_rng(0).normal(size=5000), [1, 10])
    >>> round(found[1]), round(found[10])
    (2, 1)
    """
    dim, recording = check_integer("dim", dim, least=0, most=MAX_LAGS), as_recording(x)
    embedding_times(recording, dim + 1, delay, theiler)
    radius, entropy = _radius(recording, mu, radius), {}
    for _, scale in own_lags(scales, name="scales"):
        coarse, entropy[scale] = _coarse_grained(recording, scale), math.nan
        times = coarse.predictable([Lag(SERIES, 0), *consecutive(dim, delay)])
        if len(times) and np.ptp(coarse.clock[times]) > theiler:
            longer, shorter = _matches(coarse, dim, radius, delay, theiler, workers)
            entropy[scale] = math.log(shorter / longer) if longer else math.nan
    if unknown := [str(scale) for scale, value in entropy.items() if math.isnan(value)]:
        undecided(
            f"Sample entropy is undefined at scale {join_words(unknown)}, where no pair matches "
            f"over {dim + 1} means. Use a larger mu or radius, or a longer series."
        )
    return MultiscaleEntropy(entropy, dim, radius)


def _radius(recording: Recording, mu: float, radius: float | None) -> float:
    if radius is not None and mu != MU:
        raise ValueError("Give mu, in standard deviations, or radius, in x's units; not both.")
    return mu * recording.scale if radius is None else check_positive("radius", radius)


def _matches(
    recording: Recording, dim: int, radius: float, delay: int, theiler: int, workers: Workers
) -> list[int]:
    """The pairs that are close over `dim` + 1 values, and over the first `dim` of them."""
    times = embedding_times(recording, dim + 1, delay, theiler)
    column, steps = Variable(recording.filled).within(radius), [range(dim + 1), range(1, dim + 1)]
    return [*count_embedded(column, steps, recording, times, delay, theiler, workers)[0].tolist()]


def _coarse_grained(recording: Recording, scale: int) -> Recording:
    """The means of each `scale` values, within the stretches that a lag may reach across."""
    spans = [(trial[0], trial[-1] + 1) for trial in recording.places if len(trial)]
    means = [
        part[: len(part) // scale * scale].reshape(-1, scale).mean(axis=1)
        for start, stop in spans
        for part in np.split(
            recording.values[start:stop],
            np.flatnonzero(np.diff(recording.clock[start:stop]) > 1) + 1,
        )
    ]
    return as_recording(means if max(map(len, means)) > 1 else [], vary=False)
