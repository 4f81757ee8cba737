"""Brock, Dechert and Scheinkman's test of independence, in Kanzler's convention."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lagspace.bootstrap.resample import resample, upper_pvalue
from lagspace.bootstrap.surrogates import shuffled
from lagspace.classical.embedding import count_embedded, embedding_times
from lagspace.neighbors.columns import Column, Variable
from lagspace.results.result import Result, result, undecided
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.series.inputs import as_recording
from lagspace.series.recording import Recording

#: Up to this length the normal approximation rejects too often, so p comes from shuffles.
SHORT, SHUFFLES = 3000, 999
MAX_DIM = 100


@result
class BDS(Result):
    """The BDS test. Mappings are by dimension, and p-values are two-sided."""

    statistic: dict[int, float]
    #: From shuffles if there were any, and otherwise asymptotic.
    pvalue: dict[int, float]
    asymptotic_pvalue: dict[int, float]
    #: The close pairs in each dimension.
    pairs: dict[int, int]
    n_resamples: int
    radius: float
    rows: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        known = {dim: p for dim, p in self.pvalue.items() if not math.isnan(p)}
        if not known:
            return "BDS is undefined here: at this radius no pair is close, or all are alike."
        dim = min(known, key=known.__getitem__)
        figure = f"p = {known[dim]:.2g} in dimension {dim}"
        if known[dim] * len(known) <= 0.05:  # Bonferroni, for having taken the smallest
            return f"The values are not independent ({figure})."
        return f"No evidence, at this length, that the values are dependent (least {figure})."

    @property
    def details(self) -> list[str]:
        """Where the p-values come from."""
        source = f"from {self.n_resamples:,} shuffles" if self.n_resamples else "asymptotic"
        return [f"{self.rows:,} values, radius {self.radius:.4g}; pvalue is {source}."]

    def to_frame(self) -> pd.DataFrame:
        """A row for each dimension."""
        return self._tabulate("dimension", "statistic", "pvalue", "asymptotic_pvalue", "pairs")


@checks_options
def bds(
    x: SeriesLike,
    max_dim: int = 2,
    *,
    mu: float = 1.5,
    n_resamples: int | None = None,
    delay: int = 1,
    theiler: int = 0,
    rng: Seed = None,
    workers: Workers = 1,
) -> BDS:
    """Test whether the values are independent and identically distributed.

    The statistics are those of statsmodels: each dimension uses all the rows that it can.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_dim : int
        Dimensions 2 to `max_dim` are tested.
    mu : float
        The radius, in standard deviations (ddof 1).
    n_resamples : int, optional
        The number of shuffles behind the p-value, or 0 for the asymptotic one. By default 999
        up to 3,000 values, and 0 beyond.
    delay, theiler, rng, workers
        The spacing of the lags, the Theiler window, the seed, and the threads;
        see :doc:`/conventions`.

    Returns
    -------
    BDS
        The `statistic` and its two-sided `pvalue`, by dimension.

    Notes
    -----
    With C(m) the share of pairs of m-dimensional delay vectors that are close, the statistic is
    √n (C(m) - C(1)^m) / σ(m), which is standard normal on a long independent series. With c the
    chance that two values are close, and k that two are both close to a third::

        σ(m)² / 4 = k^m + 2 Σ k^(m-j) c^(2j) + (m-1)² c^(2m) - m² k c^(2m-2),  for 0 < j < m

    References
    ----------
    Broock, Scheinkman, Dechert and LeBaron (1996), Econometric Reviews 15, 197-235.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.bds(ls.datasets.henon(500, rng=0), mu=0.5, rng=0).pvalue[2]
    0.001
    """
    dims = range(2, check_integer("max_dim", max_dim, least=2, most=MAX_DIM) + 1)
    recording = as_recording(x)
    times = {dim: embedding_times(recording, dim, delay, theiler, 3) for dim in reversed(dims)}
    values = recording.present
    if n_resamples is None:
        n_resamples = SHUFFLES if len(values) <= SHORT else 0
    radius = mu * float(values.std(ddof=1))
    column = Variable(recording.filled).within(radius)
    whole_series = column if recording.unbroken else Variable(values).within(radius)
    scorer = _Scorer(recording, times, _deviations(whole_series, dims), radius, delay, theiler)
    [statistic], [pairs] = scorer.score(column, workers)
    statistic[pairs == 0] = np.nan

    pvalue = asymptotic = [math.erfc(abs(z) / math.sqrt(2)) for z in statistic]
    if n_resamples:
        replicates = np.abs(resample(scorer, n_resamples, len(recording.values), rng, workers))
        pvalue = [*map(upper_pvalue, np.abs(statistic), replicates.T)]
    if np.isnan(statistic).any():
        undecided(
            f"BDS is undefined in some dimension: the close pairs number {pairs.tolist()}. "
            "Use a mu at which some pairs are close, but not all."
        )
    figures: list[Any] = [statistic.tolist(), pvalue, asymptotic, pairs.tolist()]
    z, p, normal_p, close = (dict(enumerate(each, 2)) for each in figures)
    return BDS(z, p, normal_p, close, n_resamples, radius, len(values))


@dataclass(frozen=True)
class _Scorer:
    recording: Recording
    times: dict[int, Integers]
    #: By dimension. Shuffling doesn't change them.
    deviations: dict[int, float]
    radius: float
    delay: int
    theiler: int

    def __call__(self, generator: np.random.Generator, size: int) -> Floats:
        known = ~np.isnan(self.recording.values)
        batch = np.zeros((size, len(known)))
        batch[:, known] = shuffled(self.recording.present, generator, size)
        return self.score(Variable(batch).within(self.radius))[0]

    def score(self, column: Column, workers: Workers = 1) -> tuple[Floats, Integers]:
        """√n (C_m - C_1^m) / σ_m and the close pairs, each (batch, dimension)."""
        statistics, pairs = [], []
        for dim, deviation in self.deviations.items():
            times, steps = self.times[dim], [range(dim), range(1), range(0)]
            joint, single, total = count_embedded(
                column, steps, self.recording, times, self.delay, self.theiler, workers
            ).T
            effect = joint / total - (single / total) ** dim
            statistics.append(math.sqrt(len(times)) * effect / deviation)
            pairs.append(joint)
        return np.transpose(statistics), np.transpose(pairs)


def _deviations(column: Column, dims: range) -> dict[int, float]:
    """σ_m, from the chance c that two values are close, and k that two are close to a third."""
    low, high = column.windows[0]
    n, others = len(low), high - low - 1.0
    c = float(others.sum()) / (n * (n - 1))
    k = float(others @ (others - 1)) / (n * (n - 1) * (n - 2))
    deviations = {}
    for m in dims:
        cross = sum(k ** (m - j) * c ** (2 * j) for j in range(1, m))
        variance = k**m + 2 * cross + (m - 1) ** 2 * c ** (2 * m) - m**2 * k * c ** (2 * m - 2)
        deviations[m] = 2 * math.sqrt(variance) if variance > 0 else math.nan
    return deviations
