"""What the two verdicts share."""

from dataclasses import dataclass

from lagspace.runtime.types import Seed, Workers


@dataclass(frozen=True)
class Settings:
    """The checked options of one call."""

    level: float
    n_resamples: int
    theiler: int
    workers: Workers
    #: A stream for each use, and the same for every model.
    mean_seed: Seed
    spread_seed: Seed
    pair_seed: Seed
