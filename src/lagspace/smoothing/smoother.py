"""The Nadaraya-Watson estimate with a product kernel, never through an n-by-n matrix."""

from functools import partial
from typing import NamedTuple

import numpy as np

from lagspace.runtime.instructions import aligned, fastest
from lagspace.runtime.types import Booleans, Floats, Integers, Workers
from lagspace.runtime.workers import run, spans
from lagspace.smoothing._smooth import TILE_ROWS, epanechnikov, gaussian

#: A Gaussian this sharp is the nearest neighbour, or the mean of those tied for nearest.
NEAREST_SHARPNESS = np.array([1e9])
#: A task has this many queries, which share each tile while it is in cache; but more if it would
#: be too short to be worth scheduling, and fewer if too long to interrupt (in pairs times lags).
TASK_QUERIES, SHORT_TASK, LONG_TASK = 32, 2**20, 2**26


class Estimates(NamedTuple):
    #: (query, order, bandwidth); meaningless for an order that wasn't asked for.
    values: Floats
    #: The total weight behind each, where a point at no distance has weight 1.
    weights: Floats


class Smoother:
    """Kernel regression of `targets` on the first 1, 2, ... columns of `points`.

    A query ignores the rows within `theiler` of it on the `clock`, which makes the estimate at
    a training row leave-one-out. With no neighbour in reach, it takes the nearest.
    """

    def __init__(
        self, points: Floats, targets: Floats, clock: Floats, kernel: str, theiler: int = 0
    ) -> None:
        self.kernel, self.theiler, self.level = kernel, theiler, float(targets.mean())
        # Sorted by the first lag, a tile is out of reach of most queries at a narrow bandwidth.
        order = points[:, 0].argsort()
        count = -(-len(order) // TILE_ROWS)
        size = -(-len(order) // (8 * count)) * 8
        padded = np.append(order, np.full(count * size - len(order), order[-1]))
        self.tiles = aligned((count, points.shape[1] + 2, size))
        for k, column in enumerate([*points.T, targets - self.level, clock]):
            self.tiles[:, k] = column[padded].reshape(count, size)
        self.tiles[:, -1].flat[len(order) :] = np.nan

    def estimate(
        self,
        points: Floats,
        times: Floats,
        bandwidths: Floats,
        wanted: Booleans,
        workers: Workers = 1,
    ) -> Estimates:
        """Estimates at `points` for each of the descending `bandwidths`, at the `wanted` orders."""
        order = points[:, 0].argsort()
        queries = np.column_stack([points, times])[order]
        pairs = self.tiles[:, 0].size * points.shape[1]
        size = min(max(SHORT_TASK // pairs, TASK_QUERIES), LONG_TASK // pairs)
        tasks = [queries[span] for span in spans(len(queries), size)]
        if self.kernel == "gaussian":
            positions, sharpness = _in_ladders(0.5 / bandwidths**2)
            smooth = partial(self._gaussian, sharpness, wanted)
        else:
            positions = np.arange(len(bandwidths))
            smooth = partial(self._epanechnikov, bandwidths**-2.0, wanted)
        found = np.empty((len(queries), len(wanted), len(bandwidths), 2))
        found[order] = np.concatenate(run(smooth, tasks, workers, "Smoothing"))
        if (np.diff(positions) < 0).any():
            found = found[:, :, positions.argsort()]
        return Estimates(found[..., 0] + self.level, found[..., 1])

    def _gaussian(self, sharpness: Floats, wanted: Booleans, queries: Floats) -> Floats:
        sums, found = _buffers(len(queries), len(wanted), len(sharpness))
        nearest = np.full(sums.shape[:2], np.inf)
        # Starting at the queries' own tile finds the nearest neighbours early.
        first = max(0, int(self.tiles[:, 0, 0].searchsorted(queries[0, 0])) - 1)
        fastest(gaussian)(
            self.tiles, first, queries, self.theiler, sharpness, wanted, sums, nearest, found
        )
        found[..., 1] *= np.exp(-np.minimum(nearest[..., np.newaxis] * sharpness, 700))
        return found

    def _epanechnikov(self, sharpness: Floats, wanted: Booleans, queries: Floats) -> Floats:
        sums, found = _buffers(len(queries), len(wanted), len(sharpness))
        fastest(epanechnikov)(self.tiles, queries, self.theiler, sharpness, sums, found)
        empty = (found[..., 1] == 0) & wanted[:, np.newaxis]
        if (alone := empty.any(axis=(1, 2))).any():
            nearest = self._gaussian(NEAREST_SHARPNESS, empty.any(axis=(0, 2)), queries[alone])
            found[alone, ..., 0] = np.where(empty[alone], nearest[..., 0], found[alone, ..., 0])
        return found


def _buffers(*shape: int) -> tuple[Floats, Floats]:
    return aligned((*shape, 16)), np.empty((*shape, 2))


def _in_ladders(sharpness: Floats) -> tuple[Integers, Floats]:
    """Ascending sharpnesses, put in runs that double exactly: their positions, and their values."""
    ladders: list[dict[int, float]] = []
    for k, value in enumerate(sharpness.tolist()):
        for ladder in ladders:
            doubled = 2 * max(ladder.values())
            if abs(doubled / value - 1) < 1e-13:
                ladder[k] = doubled
                break
        else:
            ladders.append({k: value})
    joined = {k: value for ladder in ladders for k, value in ladder.items()}
    return np.array([*joined]), np.array([*joined.values()])
