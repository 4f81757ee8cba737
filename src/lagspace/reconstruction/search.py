"""The one search: screen many starts, then climb from the best with Nelder-Mead.

A ratio of counts is a staircase with ridges. Gradients don't exist, and moving one coordinate
at a time, as the paper does, stalls on the ridges.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from lagspace.runtime.types import Floats, Workers
from lagspace.runtime.workers import checkpoint, run

Objective: TypeAlias = Callable[[Floats], float]

#: The starts that are climbed from, and then the summits that are climbed again.
STARTS, RESTARTS = 8, 2
#: A climb ends after this many evaluations for each parameter, or this many in all.
EFFORT, MOST_EVALUATIONS = 40, 1000


def maximize(
    objective: Objective, starts: Sequence[Floats], workers: Workers, step: float = 0.25
) -> Floats:
    """The best point found. `step` is the size of the first simplex, in the parameters' units."""
    found = list(zip(run(objective, starts, workers, "Screening"), starts, strict=True))
    # A fresh simplex frees a climb that has collapsed on one stair.
    for count, size in (STARTS, step), (RESTARTS, step / 2), (RESTARTS, step / 8):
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
