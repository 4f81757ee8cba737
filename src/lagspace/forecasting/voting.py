"""Weights for averaging methods, from their errors. An average is safer than the single best."""

from collections.abc import Sequence

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint
from lagspace.series.splits import folds

#: Methods are voted for once with each block of the origins left out, which then judges them.
BLOCKS, VOTES = 4, 4


def weigh(errors: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Weights, (method, horizon), and held-out errors, from each method's (origin, horizon).

    The first method reaches every horizon; a direct one may reach only the first.
    """
    weights = np.zeros((len(errors), errors[0].shape[1]))
    held_out = np.full(errors[0].shape, np.nan)
    for h in range(errors[0].shape[1]):
        checkpoint()
        known = np.flatnonzero(~np.isnan(errors[0][:, h]))
        if len(known) < BLOCKS:
            raise ValueError(f"train has too few unbroken stretches to forecast {h + 1} steps.")
        able = np.flatnonzero([each.shape[1] > h for each in errors])
        table = np.array([errors[k][known, h] for k in able.tolist()])
        for voters, judges in folds(known, BLOCKS, 0):
            chosen = _votes(table[:, voters])
            np.add.at(weights[:, h], able[chosen], 1 / (BLOCKS * VOTES))
            held_out[known[judges], h] = table[chosen][:, judges].mean(axis=0)
    return weights, held_out


def _votes(errors: Floats) -> list[int]:
    """Each vote goes to the method that most improves the average of those before."""
    chosen: list[int] = []
    squares = np.einsum("ij,ij->i", errors, errors)
    for _ in range(VOTES):
        chosen.append(int(np.argmin(squares + 2 * errors @ errors[chosen].sum(axis=0))))
    return chosen
