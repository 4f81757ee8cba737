"""What the two verdicts share."""

from dataclasses import dataclass

import numpy as np

from lagspace.runtime.types import Workers

#: Each lag is tested at these radii, in robust standard deviations.
RADII = (0.4, 0.8, 1.6)


@dataclass(frozen=True)
class Settings:
    """The checked options of one call."""

    level: float
    n_resamples: int
    theiler: int
    max_rows: int
    generator: np.random.Generator
    workers: Workers
