"""The paper's forecast: follow a random neighbour within ε one step, and repeat."""

import numpy as np

from lagspace.forecasting.contexts import Outlook, advanced
from lagspace.forecasting.library import Library
from lagspace.neighbors.nearest import Nearest
from lagspace.runtime.types import Floats


class Analogues:
    """Many random paths, whose mean is the forecast and whose spread is its uncertainty."""

    def __init__(self, library: Library, horizon: int, mu: float, n_paths: int) -> None:
        self.library, self.mu, self.n_paths = library, mu, n_paths
        self.nearest = Nearest(library.points, library.clock, norm=np.inf)
        self.window = max(library.coordinates.lags)
        recipe = f"a random neighbour within μ = {mu:g} in {library.coordinates}, {n_paths} paths"
        self.recipes = [recipe] * horizon

    def forecast(self, contexts: Floats, generator: np.random.Generator) -> Outlook:
        """An empty neighbourhood falls back on the nearest point, and is counted."""
        shape, states = (
            (len(contexts), self.n_paths),
            contexts[:, : self.window].repeat(self.n_paths, axis=0),
        )
        paths = np.empty((len(contexts), len(self.recipes), self.n_paths))
        empty = np.zeros(len(contexts), np.intp)
        for step in range(len(self.recipes)):
            chosen, alone = self.nearest.draw(self.library.locate(states), self.mu, generator)
            values = self.library.next[chosen]
            paths[:, step], states = values.reshape(shape), advanced(states, values)
            empty += alone.reshape(shape).sum(axis=1)
        mean = paths.mean(axis=2)
        return Outlook(mean, np.ones_like(mean), paths - mean[..., np.newaxis], empty)
