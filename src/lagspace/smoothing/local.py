"""Two kinds of fit to a query's nearest neighbours: a plane, and a Gaussian process."""

from typing import NamedTuple

import numpy as np

from lagspace.runtime.instructions import aligned, fastest
from lagspace.runtime.types import Floats, Integers
from lagspace.runtime.workers import checkpoint, spans
from lagspace.smoothing._local import fit, scratch_size

QUERIES_AT_ONCE = 512


class LocalFit(NamedTuple):
    """How to turn neighbours' futures into a forecast."""

    neighbors: int
    #: The plane's ridge, or the process's noise variance.
    noise: float
    #: The process's length scale, in neighbourhood radii; 0 for the plane.
    width: float = 0

    def __str__(self) -> str:
        return f"{'Gaussian process' if self.width else 'plane'} on {self.neighbors} neighbours"

    def apply(self, points: Floats, futures: Floats, queries: Floats, nearest: Integers) -> Floats:
        """Forecasts, (query, horizon), given each query's neighbours, nearest first."""
        nearest = nearest[:, : self.neighbors]
        scratch = aligned((scratch_size(nearest.shape[1], points.shape[1]),))
        forecasts = np.zeros((len(queries), futures.shape[1]))
        for span in spans(len(queries), QUERIES_AT_ONCE):
            checkpoint()
            given = queries[span], nearest[span], self.width, self.noise
            fastest(fit)(points, futures, *given, scratch, forecasts[span])
        return forecasts
