"""The one resampling loop."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Floats, Seed, Workers
from lagspace.runtime.workers import run, spans

#: Draws a number of replicates and returns their statistics, (replicate, statistic).
Block: TypeAlias = Callable[[np.random.Generator, int], Floats]

#: The values in a block of replicates: enough to hide Python's overhead, few enough to cache.
BLOCK_VALUES = 2**15


def resample(
    block: Block,
    n_resamples: int,
    length: int,
    rng: Seed,
    workers: Workers,
    *,
    values: int = BLOCK_VALUES,
    least: int = 1,
) -> Floats:
    """The statistics of `n_resamples` replicates, each `length` long.

    A block holds about so many `values`, in a multiple of `least` replicates. Each has its own
    random stream, so the result is the same whoever runs them.
    """
    blocks = spans(n_resamples, max(least, min(values // length, 256) // least * least))
    tasks = list(zip(streams(rng, len(blocks)), blocks, strict=True))
    return np.concatenate(run(partial(_run_block, block), tasks, workers, "Resampling"))


def upper_pvalue(statistic: float, replicates: Floats) -> float:
    """(1 + the replicates at or above the statistic) / (1 + the replicates)."""
    replicates = replicates[~np.isnan(replicates)]
    if np.isnan(statistic) or not len(replicates):
        return np.nan
    # A tie must not be broken by round-off.
    reached = np.count_nonzero(replicates >= statistic - 1e-12 * abs(statistic))
    return (1 + int(reached)) / (1 + len(replicates))


def _run_block(block: Block, task: tuple[np.random.SeedSequence, slice]) -> Floats:
    seed, span = task
    return block(np.random.default_rng(seed), span.stop - span.start)
