"""What the two verdicts share."""

from dataclasses import dataclass

from lagspace.runtime.types import Seed, Workers


@dataclass(frozen=True)
class Settings:
    """The checked options of one call."""

    level: float
    n_resamples: int
    theiler: int
    max_rows: int | None
    workers: Workers
    #: A stream for each use, and the same for every model.
    mean_seed: Seed
    dependence_seed: Seed
    dither_seed: Seed
    subset_seed: Seed
