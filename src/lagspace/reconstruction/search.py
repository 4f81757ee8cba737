"""The one search: screen many starts, then climb from the best with Nelder-Mead.

A ratio of counts is a staircase with ridges. Gradients don't exist, and moving one coordinate
at a time, as the paper does, stalls on the ridges.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from lagspace.runtime.types import Booleans, Floats, Workers
from lagspace.runtime.workers import checkpoint, run

Objective: TypeAlias = Callable[[Floats], float]

RANDOM_STARTS = 100
#: The starts that are climbed from, and then the summits that are climbed again.
CLIMBERS, FINALISTS = 8, 2
#: A climb ends after this many evaluations for each parameter, or this many in all.
EFFORT, MOST_EVALUATIONS = 40, 1000


def maximize(
    objective: Objective, starts: Sequence[Floats], workers: Workers, step: float = 0.25
) -> Floats:
    """The best point found. `step` is the size of the first simplex, in the parameters' units."""
    found = list(zip(run(objective, starts, workers, "Screening"), starts, strict=True))
    # A fresh simplex frees a climb that has collapsed on one stair.
    for count, size in (CLIMBERS, step), (FINALISTS, step / 2), (FINALISTS, step / 8):
        found.sort(key=lambda pair: -pair[0])
        points = [point for _, point in found[:count]]
        found = run(partial(_climb, objective, size), points, workers, "Optimising")
    return max(found, key=lambda pair: pair[0])[1]


def _climb(objective: Objective, step: float, start: Floats) -> tuple[float, Floats]:
    from scipy.optimize import minimize

    def loss(point: Floats) -> float:
        checkpoint()
        return -objective(point)

    options = {
        "initial_simplex": start + step * np.eye(len(start) + 1, len(start), -1),
        "maxfev": max(min(EFFORT * len(start), MOST_EVALUATIONS), 2 * len(start)),
        "xatol": step / 100,
        "fatol": np.inf,
        "adaptive": len(start) > 4,
    }
    best = minimize(loss, start, method="Nelder-Mead", options=options)  # type: ignore[call-overload]
    return -float(best.fun), best.x


class Whitened:
    """Terms as uncorrelated columns of unit variance, in which a random direction is a fair one."""

    def __init__(self, design: Floats, target: Floats) -> None:
        ordinary = _ordinary(np.column_stack([design, target]))
        self.centre, spread = design[ordinary].mean(axis=0), design[ordinary].std(axis=0)
        spread[spread == 0] = 1
        standard = (design[ordinary] - self.centre) / spread
        _, strengths, rotation = np.linalg.svd(standard / len(standard) ** 0.5, full_matrices=False)
        if not strengths[0]:
            raise ValueError(
                "Every term is constant on the rows used, so there is nothing to tune."
            )
        kept = strengths > 1e-9 * strengths[0]
        #: (term, column): from a direction to the terms' coefficients.
        self.to_terms: Floats = (rotation[kept] / strengths[kept, np.newaxis] / spread).T
        self.columns: Floats = np.ascontiguousarray(((design - self.centre) @ self.to_terms).T)
        fitted = self.columns[:, ordinary] @ (target[ordinary] - target[ordinary].mean())
        self._obvious = np.vstack([fitted, rotation[kept].T[:RANDOM_STARTS] * strengths[kept]])

    def starts(self, generator: np.random.Generator, known: Floats | None = None) -> list[Floats]:
        """Unit directions: least squares', each term's, and random ones.

        Half the random ones are made uncorrelated with the `known` directions, so add most to them.
        """
        random = generator.standard_normal((RANDOM_STARTS, len(self.columns)))
        if known is not None and 0 < len(known) < len(self.columns):
            random[::2] -= random[::2] @ np.linalg.pinv(known) @ known
        directions = np.vstack([self._obvious, random])
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        return list((directions / np.maximum(lengths, 1e-300))[lengths[:, 0] > 0])


def _ordinary(table: Floats) -> Booleans:
    """The rows with no wild value, unless there is no usual range to judge by."""
    low, high = np.quantile(table, [0.05, 0.95], axis=0)
    margin = 1.5 * (high - low)
    ordinary = ((table >= low - margin) & (table <= high + margin)).all(axis=1)
    usable = ordinary.mean() > 0.5 and (high > low).all()
    return ordinary if usable else np.ones(len(table), bool)
