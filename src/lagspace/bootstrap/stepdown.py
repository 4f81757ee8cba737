"""Many statistics, one verdict: Westfall and Young's step-down test of the largest."""

from typing import NamedTuple

import numpy as np

from lagspace.runtime.arguments import check_integer
from lagspace.runtime.types import Floats


class StepDown(NamedTuple):
    #: For each statistic, its distance above the replicates' mean in their standard deviations.
    evidence: Floats
    #: For each statistic, a p-value that allows for them all.
    pvalues: Floats
    #: The evidence that the largest must pass.
    threshold: float


def require_replicates(n_resamples: int, level: float) -> None:
    """Refuse so few replicates that no p-value could reach the level."""
    check_integer("n_resamples", n_resamples, least=int(np.ceil(1 / level)) - 1)


def step_down(
    observed: Floats, replicates: Floats, level: float, shown: int | None = None
) -> StepDown:
    """Test statistics that share one scale against their replicates, (replicate, statistic).

    One that isn't finite can't be tested, and gets NaN. Evidence is measured against the replicates
    of the first `shown` statistics, or of all.
    """
    tested = np.isfinite(observed)
    observed = np.where(tested, observed, -np.inf)
    weakest_first = observed.argsort()
    ordered = np.fmax(replicates[:, weakest_first], -np.inf)
    largest = np.maximum.accumulate(ordered, axis=1)
    # A tie must not be broken by round-off.
    reached = 1 + np.count_nonzero(largest >= observed[weakest_first] - 1e-5, axis=0)
    pvalues = np.empty(len(observed))
    pvalues[weakest_first] = np.maximum.accumulate(reached[::-1])[::-1] / (1 + len(replicates))

    usual = replicates[:, :shown]
    usual = usual[np.isfinite(usual)]
    centre, spread = (usual.mean(), usual.std() or np.nan) if usual.size else (np.nan, np.nan)
    threshold = np.sort(largest[:, -1])[-max(1, int(level * (1 + len(replicates))))]
    evidence = np.where(tested, (observed - centre) / spread, np.nan)
    return StepDown(
        evidence, np.where(tested, pvalues, np.nan), float((threshold - centre) / spread)
    )
