"""The orders of a long series, scored against more and more neighbours while they could win."""

from typing import NamedTuple

import numpy as np

from lagspace.runtime.types import Floats, Integers
from lagspace.selection.uncertainty import criterion
from lagspace.series.recording import LagTable
from lagspace.series.splits import evenly
from lagspace.smoothing.cross_validation import CrossValidation, Scores, narrowed

#: Up to this many rows, every order is scored against all of them.
SHORT = 12_000
#: A trial on so many targets and neighbours guides the search for the bandwidths.
TRIAL = 1000
#: The neighbours in the heat, which every order runs; then in each round, with its most orders.
HEAT, ROUNDS = 4000, {16_000: 4, 64_000: 2, 256_000: 2}
#: In log CV: orders this close still contend. In a heat a useless lag costs about 0.025.
CLOSE = 0.015
#: If a round gained this much the kernel is narrow, so more neighbours are both useful and cheap.
NARROW = 0.05


class Race(NamedTuple):
    """For each order from 1."""

    scores: Scores
    neighbors: Integers
    #: The factor by which the winner's CV fell after a higher order dropped out.
    allowance: Floats


def race(
    method: CrossValidation,
    table: LagTable,
    scored: Integers,
    every: int,
    penalty: float,
    rivals: Floats,
) -> Race:
    """Score the first `every`, 2 `every`, ... lags.

    `penalty` is for each lag, and `rivals` are another fit's errors at the same orders.
    """
    rows, sizes = len(table.times), np.arange(every, len(table.lags) + 1, every)
    if method.bandwidth is not None or len(scored) == rows or rows <= SHORT:
        scores = method.score(table, scored, every=every)
        return Race(scores, np.full(len(sizes), rows), np.ones(len(sizes)))

    def score(count: int, guesses: Floats | None, targets: Integers = scored) -> Scores:
        neighbors = evenly(rows, count)
        return method.score(table, targets, every=every, neighbors=neighbors, guesses=guesses)

    def judged(errors: Floats) -> Floats:
        """The variance sets the floor at which exact predictions tie."""
        cv = np.append(errors.mean(axis=1), table.scale**2)
        return criterion(cv, np.append(sizes, 0), penalty)[:-1]

    few = evenly(len(scored), TRIAL)
    trial = score(TRIAL, None, scored[few])
    scores = score(HEAT, narrowed(trial.bandwidths, sizes, HEAT / TRIAL))
    used, standings = np.full(len(sizes), HEAT), {HEAT: judged(scores.left_out)}
    gains = judged(trial.left_out) - judged(scores.left_out[:, few])
    behind = _after_heat(standings[HEAT], gains)

    for planned, most in ROUNDS.items():
        count, running = min(planned, rows), behind.argsort(kind="stable")[:most]
        running = running[behind[running] < CLOSE]
        guesses = np.full(len(sizes), np.nan)
        guesses[running] = narrowed(scores.bandwidths, sizes, count / used)[running]
        found = score(count, guesses)
        for d in running:
            scores.bandwidths[d], scores.tried[d] = found.bandwidths[d], found.tried[d]
            scores.left_out[d], scores.left_in[d] = found.left_out[d], found.left_in[d]
        standing = standings[count] = judged(scores.left_out)
        gains, lead = standings[used.max()] - standing, standing.argmin()
        used[running] = count
        # An order stays in if a round with half these gains would bring it within CLOSE / 4.
        catching_up = np.maximum(gains - gains[lead], 0) / 2
        behind = np.where(used == count, 4 * (standing - standing[lead] - catching_up), np.inf)
        behind[lead] = -np.inf
        chasing_rival = 0 < standing[lead] - judged(rivals).min() < gains[lead]
        undecided = planned == min(ROUNDS) and (chasing_rival or (behind < CLOSE).sum() > 1)
        if count == rows or not (undecided or gains[lead] > NARROW):
            break
    allowance = np.exp([standing[lead] - standings[count][lead] for count in used])
    allowance[:lead] = 1  # what a lower order lacks is a lag
    return Race(scores, used, np.minimum(allowance, 1))


def _after_heat(standing: Floats, gains: Floats) -> Floats:
    """How far each order is from contending.

    A lower order than the lead is credited with its last gain again. Among few neighbours every
    lag has a cost, so a higher order need only match the one below it.
    """
    lead = standing.argmin()
    behind = np.diff(standing, prepend=0)
    behind[:lead] = (standing - gains - standing[lead])[:lead]
    behind[lead : lead + 2] = -np.inf  # the next order up shows how sure the choice is
    return behind
