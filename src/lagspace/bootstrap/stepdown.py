"""Many statistics, one verdict: Westfall and Young's step-down test of the largest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lagspace.bootstrap.resample import upper_pvalue
from lagspace.runtime.types import Floats


class Family(NamedTuple):
    #: For each group, its score in standard deviations of the replicates.
    evidence: Floats
    #: For each group, a p-value that allows for all the groups.
    pvalues: Floats
    #: The evidence that the largest group must pass.
    threshold: float


def step_down(
    observed: Floats, replicates: Floats, sizes: Sequence[int], level: float, *, pool: bool = False
) -> Family:
    """Test groups of statistics, of the given sizes, against replicates, (replicate, statistic).

    A group's score is its largest statistic or, with `pool`, their sum.
    """
    # The data is studentised together with its replicates, so that all are exchangeable.
    scores, starts = _studentised(np.vstack([observed, replicates])), np.cumsum([0, *sizes[:-1]])
    if pool:
        scores = _studentised(np.add.reduceat(np.nan_to_num(scores), starts, axis=1))
    else:
        scores = np.fmax.reduceat(scores, starts, axis=1)
    scores[np.isnan(scores)] = -np.inf

    evidence = np.where(np.isfinite(scores[0]), scores[0], np.nan)
    weakest_first = scores[0].argsort()
    largest = np.maximum.accumulate(scores[1:, weakest_first], axis=1)
    raw = [
        upper_pvalue(evidence[k], each) for k, each in zip(weakest_first, largest.T, strict=True)
    ]
    pvalues = np.empty(len(sizes))
    pvalues[weakest_first] = np.maximum.accumulate(raw[::-1])[::-1]
    beaten = max(1, int(level * len(scores)))
    threshold = np.sort(largest[:, -1])[-beaten]
    return Family(
        _left_out(evidence, len(scores)), pvalues, float(_left_out(threshold, len(scores)))
    )


def _left_out(scores: Floats, count: int) -> Floats:
    """The paper's Σ: each score against the others alone, where it has no ceiling."""
    with np.errstate(invalid="ignore"):
        sigma: Floats = scores * np.sqrt(count / np.maximum(count - 1 - scores**2, 1e-6))
    return sigma


def _studentised(values: Floats) -> Floats:
    """Each column in its own standard deviations from its mean; NaN if it never varies."""
    count = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    centred = values - np.nansum(values, axis=0) / count
    deviation = np.sqrt(np.nansum(centred**2, axis=0) / count)
    scores: Floats = centred / np.where(deviation > 1e-12, deviation, np.nan)
    return scores
