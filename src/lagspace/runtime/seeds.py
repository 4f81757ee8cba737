"""Random streams that don't depend on who runs them."""

import numpy as np

from lagspace.runtime.types import Seed


def streams(rng: Seed, count: int) -> list[np.random.SeedSequence]:
    """One seed for each of `count` uses. Seeds, not generators, so a retried task repeats."""
    # Generator.spawn would fail on a generator that wraps a RandomState.
    entropy = np.random.default_rng(rng).integers(2**32, size=4)
    return [np.random.SeedSequence(entropy.tolist(), spawn_key=(k,)) for k in range(count)]


def spawned(rng: Seed) -> np.random.Generator:
    """A generator for one use. It never repeats `default_rng(rng)`, the data's likely source."""
    return np.random.default_rng(streams(rng, 1)[0])
