"""What the two verdicts share."""

from dataclasses import dataclass

import numpy as np

from lagspace.runtime.types import Workers


@dataclass(frozen=True)
class Settings:
    """The checked options of one call."""

    level: float
    n_resamples: int
    theiler: int
    max_rows: int
    generator: np.random.Generator
    workers: Workers
