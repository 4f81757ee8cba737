"""Nearest neighbours outside a Theiler window."""

from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from lagspace.neighbors._closest import find, grow
from lagspace.runtime.instructions import fastest
from lagspace.runtime.types import Booleans, Floats, Integers
from lagspace.runtime.workers import checkpoint, spans

#: Queries times neighbours asked of the tree at once.
BATCH = 2**14


def closest(points: Floats, clock: Floats, rows: Integers, theiler: int) -> tuple[Floats, Integers]:
    """The Euclidean distance from some rows to their one nearest outside the window, and its row.

    It is several times as fast as `Nearest`. A row with no such neighbour gets infinity and -1.
    """
    tree = fastest(grow)(np.ascontiguousarray(points.T))
    squares, positions = np.empty(len(rows)), np.empty(len(rows), np.intp)
    for span in spans(len(rows), 1024):
        checkpoint()
        queries, times = np.ascontiguousarray(points[rows[span]]), clock[rows[span]]
        fastest(find)(tree, queries, times, clock, theiler, squares[span], positions[span])
    return np.sqrt(squares), positions


class Nearest:
    """Points, each with a time on the `clock`, and those nearest to a query."""

    def __init__(self, points: Floats, clock: Floats, norm: float = 2, slack: float = 0) -> None:
        """With `slack`, a neighbour may be that share further than the true one, for speed."""
        self.tree = cKDTree(points, 24, balanced_tree=False, compact_nodes=False)
        self.clock, self.norm, self.slack = clock, norm, slack

    def query(
        self, points: Floats, count: int, times: Floats | None = None, theiler: int = 0
    ) -> tuple[Floats, Integers]:
        """The distances and positions of the `count` nearest, (query, neighbour), nearest first.

        Points within `theiler` of a query's time are excluded first, and the rest then chosen.
        """
        distances = np.empty((len(points), count))
        positions = np.empty((len(points), count), np.intp)
        # A window seldom holds many of the nearest, so ask for a few spare and more if need be.
        pending, spare = np.arange(len(points)), 0 if times is None else min(2 * theiler + 1, 8)
        while len(pending):
            asked, short = min(count + spare, self.tree.n), []
            for span in spans(len(pending), min(BATCH // asked, 256)):
                checkpoint()
                who = pending[span]
                answer = self.tree.query(points[who], asked, self.slack, self.norm)
                far, found = (np.reshape(part, (len(who), asked)) for part in answer)
                allowed = np.ones(found.shape, bool)
                if times is not None:
                    allowed = np.abs(self.clock[found] - times[who, np.newaxis]) > theiler
                taken = allowed.cumsum(axis=1)
                done = taken[:, -1] >= count
                kept = allowed & (taken <= count) & done[:, np.newaxis]
                distances[who[done]] = far[kept].reshape(-1, count)
                positions[who[done]] = found[kept].reshape(-1, count)
                short.append(who[~done])
            pending, spare = np.concatenate(short), min(4 * spare, 2 * theiler + 1)
            if len(pending) and asked == self.tree.n:
                raise ValueError(
                    f"x is too short: {count} neighbours outside a Theiler window of {theiler} "
                    f"need at least {count + 2 * theiler + 1} rows, and it gives {self.tree.n}."
                )
        return distances, positions

    def draw(
        self, points: Floats, radius: float, generator: np.random.Generator
    ) -> tuple[Integers, Booleans]:
        """A random point within `radius` of each query, or else the nearest; and which had none."""
        positions, chances = np.empty(len(points), np.intp), generator.random(len(points))
        for span in spans(len(points), 256):
            checkpoint()
            balls: Any = self.tree.query_ball_point(points[span], radius, p=self.norm)
            positions[span] = [
                ball[int(chance * len(ball))] if ball else -1
                for ball, chance in zip(balls, chances[span].tolist(), strict=True)
            ]
        empty = positions < 0
        positions[empty] = self.query(points[empty], 1)[1][:, 0]
        return positions, empty
