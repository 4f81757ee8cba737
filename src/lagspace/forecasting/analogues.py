"""The paper's forecast: follow a random neighbour within ε one step, and repeat."""

from typing import Any

import numpy as np

from lagspace.forecasting.library import Library
from lagspace.forecasting.origins import Origins
from lagspace.forecasting.outlook import Outlook
from lagspace.runtime.types import Booleans, Floats, Integers
from lagspace.runtime.workers import checkpoint, spans
from lagspace.series.lags import reach


class Analogues:
    """Many random paths, whose mean is the forecast and whose spread is its uncertainty."""

    fallback = "Steps that found no near neighbour, and took the nearest"

    def __init__(self, library: Library, horizon: int, mu: float, n_paths: int) -> None:
        from scipy.spatial import cKDTree

        self.library, self.horizon, self.mu, self.n_paths = library, horizon, mu, n_paths
        self.tree = cKDTree(library.points, 24, balanced_tree=False, compact_nodes=False)
        self.inputs = library.coordinates.lags
        self.window = reach(self.inputs)

    def recipes(self, origin: Origins) -> list[str]:
        """How each step is forecast, in words."""
        where = f"within μ = {self.mu:g} in {self.library.coordinates}"
        return [f"a random neighbour {where}, {self.n_paths} paths"] * self.horizon

    def forecast(self, origins: Origins, generator: np.random.Generator) -> Outlook:
        """An empty neighbourhood falls back on the nearest point, and is counted."""
        shape, columns = (len(origins), self.n_paths), [-lag.steps for lag in self.inputs]
        states = origins.before(self.window).repeat(self.n_paths, axis=0)
        paths = np.empty((len(origins), self.horizon, self.n_paths))
        empty = np.zeros(len(origins), np.intp)
        for step in range(self.horizon):
            points = self.library.locate(states[:, columns])
            chosen, alone = draw(self.tree, points, self.mu, generator)
            values = self.library.futures[chosen, 0]
            paths[:, step], states = values.reshape(shape), np.column_stack([states[:, 1:], values])
            empty += alone.reshape(shape).sum(axis=1)
        mean = paths.mean(axis=2)
        return Outlook(
            mean,
            np.ones_like(mean),
            paths - mean[..., np.newaxis],
            empty,
            np.full(len(mean), -np.inf),
        )


def draw(
    tree: Any, points: Floats, radius: float, generator: np.random.Generator
) -> tuple[Integers, Booleans]:
    """A random point within `radius` in every lag, or else the nearest; and which had none."""
    positions, chances = np.empty(len(points), np.intp), generator.random(len(points))
    for span in spans(len(points), 256):
        checkpoint()
        balls = tree.query_ball_point(points[span], radius, p=np.inf)
        positions[span] = [
            ball[int(chance * len(ball))] if ball else -1
            for ball, chance in zip(balls, chances[span].tolist(), strict=True)
        ]
    empty = positions < 0
    positions[empty] = tree.query(points[empty], p=np.inf)[1]
    return positions, empty
