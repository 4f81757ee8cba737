"""Do close points carry like weights? Sums of w_i w_j over close pairs, self-normalised."""

from collections.abc import Sequence

import numpy as np

from lagspace.neighbors._products import sum_in_cells, sum_in_windows
from lagspace.neighbors.columns import Variable
from lagspace.runtime.instructions import fastest
from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint
from lagspace.series.scale import robust_scale

#: Sets of weights that the kernels take at once.
LANES = 8
#: Bands on each side of a column's median. The outermost take in the tails.
BANDS = 5


class Neighborhoods:
    """Who is close to whom in some fixed columns, found once for any number of weightings.

    In one column, close means within each of `mus` robust standard deviations. In a pair of
    columns it means in the same or touching cells of a grid, `cell` such deviations wide.
    """

    def __init__(
        self,
        columns: Sequence[Variable],
        mus: Sequence[float],
        pairs: Sequence[tuple[int, int]],
        cell: float,
    ) -> None:
        self._orders, self._lows, bands = [], [], []
        for column in columns:
            ascending = column.ascending[0]
            scale = robust_scale(ascending)
            self._orders.append(column.order[0])
            self._lows.append(column.within(scale * np.array(mus)).windows[:, 0].copy())
            offsets = (column.values[0] - ascending[len(ascending) // 2]) / (cell * scale)
            bands.append(np.rint(offsets).clip(-BANDS, BANDS) + BANDS + 1)
        self._bands = np.array(bands, np.uint8)
        self._pairs = np.array(pairs, np.intp).reshape(-1, 2)

    def scores(self, weights: Floats) -> Floats:
        """Σ w_i w_j / √Σ (w_i w_j)² for each row of `weights`, (batch, point).

        The result's columns run over each column's radii, and then over the pairs.
        """
        (batch, points), radii, side = weights.shape, len(self._lows[0]), 2 * BANDS + 3
        alone = radii * len(self._orders)
        sums = np.empty((-(-batch // LANES), alone + len(self._pairs), 2, LANES))
        lanes, scratch = np.zeros((points, LANES)), np.empty((points, 3 * LANES))
        cells = np.empty((side * side, 2 * LANES))
        for group, out in enumerate(sums):
            members = weights[group * LANES : (group + 1) * LANES]
            lanes[:, : len(members)] = members.T
            for k, (order, low) in enumerate(zip(self._orders, self._lows, strict=True)):
                checkpoint()
                fastest(sum_in_windows)(lanes, order, low, scratch, out[k * radii :])
            fastest(sum_in_cells)(lanes, self._bands, self._pairs, side, cells, out[alone:])
        products, squares = sums.transpose(2, 0, 3, 1).reshape(2, len(sums) * LANES, -1)[:, :batch]
        scores: Floats = products / np.sqrt(np.where(squares > 0, squares, np.inf))
        return scores
