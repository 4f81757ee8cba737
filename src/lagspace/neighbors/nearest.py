"""Nearest neighbours outside a Theiler window."""

import numpy as np

from lagspace.neighbors._closest import find, grow
from lagspace.runtime.instructions import fastest
from lagspace.runtime.types import Floats, Integers
from lagspace.runtime.workers import checkpoint, spans


class Nearest:
    """Points, each with a time on the `clock`, and those nearest to a query."""

    def __init__(self, points: Floats, clock: Floats, slack: float = 0) -> None:
        """With `slack`, a neighbour may be that share further than the true one, for speed."""
        self.tree = fastest(grow)(np.ascontiguousarray(points.T))
        self.clock, self.slack = clock, slack

    def query(
        self, points: Floats, count: int, times: Floats | None = None, theiler: int = 0
    ) -> tuple[Floats, Integers]:
        """The distances and positions of the `count` nearest, (query, neighbour), nearest first.

        Points within `theiler` of a query's time are excluded first, and the rest then chosen.
        """
        points, shape = np.ascontiguousarray(points), (len(points), count)
        times = np.full(len(points), np.inf) if times is None else times
        squares, positions = np.full(shape, np.inf), np.full(shape, -1, np.intp)
        for span in spans(len(points), 1024):
            checkpoint()
            asked = points[span], times[span], self.clock, theiler, self.slack
            fastest(find)(self.tree, *asked, squares[span], positions[span])
        if (positions[:, -1] < 0).any():
            raise ValueError(
                f"x is too short: {count} neighbours outside a Theiler window of {theiler} "
                f"need at least {count + 2 * theiler + 1} rows, and it gives {len(self.clock)}."
            )
        order = squares.argsort() + count * np.arange(len(points))[:, np.newaxis]
        return np.sqrt(squares.take(order)), positions.take(order)
