"""How sure a choice of order is, from a block bootstrap of the rows' squared errors."""

from statistics import NormalDist

import numpy as np

from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Seed

REPLICATES = 1000
MOST_BLOCKS = 500
#: An order is plausible unless the chosen one beats it in all but this share of the replicates.
PLAUSIBLE = 0.025
#: The length needed is for telling two orders apart with this chance.
CONFIDENCE = 0.95


def criterion(cv: Floats, sizes: Floats, penalty: float) -> Floats:
    """What a choice minimises: log CV, plus a penalty for each lag."""
    # The floor makes exact predictions tie, so that the smallest such model wins.
    logs: Floats = np.log(np.maximum(cv, 1e-24 * cv.max()))
    return logs + penalty * sizes


def block_means(errors: Floats, repeats: float = 1) -> Floats:
    """(..., row) as (..., block), in nearly independent blocks, if `repeats` rows count as one."""
    rows = errors.shape[-1]
    count = np.clip(round((rows / repeats) ** (2 / 3)), 2, MOST_BLOCKS)
    starts = np.linspace(0, rows, count, endpoint=False).astype(int)
    means: Floats = np.add.reduceat(errors, starts, axis=-1) * count / rows
    return means


def resampled_cv(blocks: Floats, rng: Seed) -> Floats:
    """CV, (replicate, ...), with the same blocks drawn for every order."""
    count = blocks.shape[-1]
    picks = spawned(rng).integers(count, size=(REPLICATES, count))
    picks += count * np.arange(REPLICATES)[:, np.newaxis]
    uses = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    cv: Floats = np.tensordot(uses.astype(float), blocks, (1, -1)) / count
    return cv


def rows_needed(gains: Floats, rows: int) -> float:
    """N = z² V / Δ², from the block means of the rows' gain in squared error."""
    if gains.mean() <= 0:
        return np.inf
    long_run_variance = gains.var(ddof=1) * rows / len(gains)
    return float(NormalDist().inv_cdf(CONFIDENCE) ** 2 * long_run_variance / gains.mean() ** 2)
