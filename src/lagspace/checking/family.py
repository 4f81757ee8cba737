"""Many statistics, one verdict: Westfall and Young's step-down test of the largest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lagspace.bootstrap.resample import upper_pvalue
from lagspace.runtime.types import Floats


class Family(NamedTuple):
    #: For each group, its largest statistic in standard deviations of the replicates.
    evidence: Floats
    #: For each group, a p-value that allows for all the groups.
    pvalues: Floats
    #: The evidence that the largest group must pass.
    threshold: float


def step_down(observed: Floats, replicates: Floats, sizes: Sequence[int], level: float) -> Family:
    """Test groups of statistics, of the given sizes, against replicates, (replicate, statistic)."""
    # The data is studentised together with its replicates, so that all are exchangeable.
    pooled = np.vstack([observed, replicates])
    known = ~np.isnan(pooled)
    count = np.maximum(known.sum(axis=0), 1)
    centred = pooled - np.nansum(pooled, axis=0) / count
    deviation = np.sqrt(np.nansum(centred**2, axis=0) / count)
    usable = known & (deviation > 1e-12)
    scores = np.where(usable, centred / np.maximum(deviation, 1e-12), -np.inf)
    scores = np.maximum.reduceat(scores, np.cumsum([0, *sizes[:-1]]), axis=1)

    evidence = np.where(np.isfinite(scores[0]), scores[0], np.nan)
    weakest_first = scores[0].argsort()
    largest = np.maximum.accumulate(scores[1:, weakest_first], axis=1)
    raw = [
        upper_pvalue(evidence[k], each) for k, each in zip(weakest_first, largest.T, strict=True)
    ]
    pvalues = np.empty(len(sizes))
    pvalues[weakest_first] = np.maximum.accumulate(raw[::-1])[::-1]
    beaten = max(1, int(level * len(pooled)))
    return Family(evidence, pvalues, float(np.sort(largest[:, -1])[-beaten]))
