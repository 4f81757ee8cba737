"""Models with free parameters, and the coordinates in which a search should move them."""

from abc import abstractmethod
from typing import Protocol, Self

import numpy as np

from lagspace.models.model import Model
from lagspace.runtime.types import Booleans, Floats
from lagspace.series.recording import LagTable

RANDOM_STARTS = 100


class Coordinates(Protocol):
    """Points for which a step of 1 in any direction is a large one."""

    def starts(self, generator: np.random.Generator) -> list[Floats]:
        """Points worth trying, the most promising first."""

    def output(self, point: Floats) -> Floats:
        """The model's value at each row, but for a scale and an intercept."""

    def parameters(self, point: Floats) -> Floats:
        """The model's own parameters."""


class TunableModel(Model):
    """A prediction is intercept + scale * output(past, parameters)."""

    parameters: tuple[float, ...]

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The parameters' names."""

    @abstractmethod
    def output(self, past: Floats, parameters: Floats) -> Floats:
        """The value for each row of `past` with some parameters."""

    @abstractmethod
    def coordinates(self, table: LagTable) -> Coordinates:
        """How to search for the parameters that suit a table."""

    @abstractmethod
    def tuned(self, table: LagTable, parameters: Floats, intercept: float, scale: float) -> Self:
        """A fitted model with the values that were found on a table."""

    def for_tuning(self, table: LagTable) -> Self:
        """The model with a value for every parameter."""
        return self

    def position(self, name: str) -> int:
        """Where a named parameter is among the others."""
        if name not in self.names:
            raise ValueError(f"{self} has no parameter {name!r}; choose from {self.names}.")
        return self.names.index(name)


class Whitened:
    """Terms as uncorrelated columns of unit variance, in which a random direction is a fair one."""

    def __init__(self, design: Floats, target: Floats) -> None:
        inliers = _inliers(np.column_stack([design, target]))
        centre, spread = design[inliers].mean(axis=0), design[inliers].std(axis=0)
        spread[spread == 0] = 1
        standard = (design[inliers] - centre) / spread
        _, singular, rotation = np.linalg.svd(standard / len(standard) ** 0.5, full_matrices=False)
        if not singular[0]:
            raise ValueError(
                "Every term is constant on the rows used, so there is nothing to tune."
            )
        kept = singular > 1e-9 * singular[0]
        #: (term, column): from a direction to the terms' coefficients.
        self.to_terms: Floats = (rotation[kept] / singular[kept, np.newaxis] / spread).T
        self.columns: Floats = np.ascontiguousarray(((design - centre) @ self.to_terms).T)
        fitted = self.columns[:, inliers] @ (target[inliers] - target[inliers].mean())
        self._guesses = np.vstack([fitted, rotation[kept].T[:RANDOM_STARTS] * singular[kept]])

    def starts(self, generator: np.random.Generator, known: Floats | None = None) -> list[Floats]:
        """Unit directions: least squares', each term's, and random ones.

        Half the random ones are made uncorrelated with the `known` directions, so add most to them.
        """
        random = generator.standard_normal((RANDOM_STARTS, len(self.columns)))
        if known is not None and 0 < len(known) < len(self.columns):
            random[::2] -= random[::2] @ np.linalg.pinv(known) @ known
        directions = np.vstack([self._guesses, random])
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        return list((directions / np.maximum(lengths, 1e-300))[lengths[:, 0] > 0])

    def output(self, point: Floats) -> Floats:
        """The terms' sum along a direction."""
        return point @ self.columns

    def parameters(self, point: Floats) -> Floats:
        """The terms' coefficients."""
        return self.to_terms @ point


def _inliers(table: Floats) -> Booleans:
    """The rows with no wild value, unless there is no usual range to judge by."""
    low, high = np.quantile(table, [0.05, 0.95], axis=0)
    margin = 1.5 * (high - low)
    inliers = ((table >= low - margin) & (table <= high + margin)).all(axis=1)
    usable = inliers.mean() > 0.5 and (high > low).all()
    return inliers if usable else np.ones(len(table), bool)
