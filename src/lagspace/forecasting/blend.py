"""Weights for averaging candidates, from their errors. An average is safer than the best."""

from collections.abc import Sequence

import numpy as np

from lagspace.forecasting.origins import Origins, bands
from lagspace.runtime.types import Floats
from lagspace.runtime.workers import checkpoint

#: Candidates are voted for once with each block of the origins left out, which then judges them.
BLOCKS, VOTES = 4, 4
#: Beyond so many steps errors compound, and are nearly lognormal. Their squares would judge by
#: the worst origin alone, so they are raised to a power that falls to this.
STEADY, LEAST_POWER = 8, 0.125
#: After so many swings across its range, a series gives a rule a quarter of the most hindsight.
SWINGS = 3


def weigh(
    errors: Sequence[Floats], parameters: Sequence[int | None], origins: Origins
) -> tuple[Floats, Floats]:
    """Weights, (candidate, step), and the blend's errors, from each candidate's (origin, step).

    `parameters` counts what each rule fitted to all the rows, and is None for a candidate that
    never looks ahead. The first candidate reaches every step, and stands alone until there are
    errors to judge by.
    """
    steps, present = errors[0].shape[1], origins.recording.present
    optimism = 1 + np.array([count or 0 for count in parameters]) / len(present)
    # A held-out rule has seen where the series went later. That flatters it, the more so the
    # further ahead it looks and the less often the series has crossed its range.
    hindsight = (
        np.array([count is not None for count in parameters]) / (1 + _swings(present) / SWINGS) ** 2
    )
    weights, held_out = np.zeros((len(errors), steps)), np.full(errors[0].shape, np.nan)
    shares, unexplained = np.eye(len(errors))[0], 1.0
    for band in bands(steps):
        checkpoint()
        able = np.flatnonzero([each.shape[1] >= band.stop for each in errors])
        rows = np.argsort(origins.times[: origins.followed(band.start)])
        # The steps before the band are further witnesses of the same skill.
        table = np.array([optimism[k] * errors[k][rows, : band.stop] for k in able.tolist()])
        known = ~np.isnan(table).any(axis=0)
        judged = np.flatnonzero(known[:, -len(band) :].any(axis=1))
        blocks, mixes = [np.arange(len(rows))], [shares[able] + 1e-12 * (able == 0)]
        if len(judged) >= 2 * BLOCKS:
            handicap = 1 + unexplained * hindsight[able] * np.log2(2 * band.stop)
            charged = np.where(known, table, 0) * handicap.reshape(-1, 1, 1)
            power = np.clip(STEADY / band.stop, LEAST_POWER, 1)
            blocks = np.array_split(judged, BLOCKS)
            mixes = [vote(charged[:, np.setdiff1d(judged, block)], power) for block in blocks]
        shares = np.zeros(len(errors))
        for block, votes in zip(blocks, mixes, strict=True):
            mix = votes / votes.sum()
            blend = np.tensordot(mix, table[:, block, -len(band) :], 1)
            held_out[rows[block], band.start : band.stop] = blend
            shares[able] += mix / len(blocks)
        weights[:, band.start : band.stop] = shares[:, np.newaxis]
        # Hindsight can't explain errors far below the first candidate's, so it then counts less.
        own, first = (np.nansum(each[rows, band.start] ** 2) for each in (held_out, errors[0]))
        unexplained = min(unexplained, own / first) if first else unexplained
    return weights, held_out


def _swings(values: Floats) -> int:
    """How often the values pass from their lowest quarter to their highest, or back."""
    low, high = np.quantile(values, [0.25, 0.75])
    outer = values[(values <= low) | (values >= high)]
    return int(np.count_nonzero(np.diff(outer > (low + high) / 2)))


def vote(errors: Floats, power: float = 1) -> Floats:
    """Each candidate's votes, from its errors (origin, step).

    Each vote goes to the candidate that most improves the average of those before, by the mean
    over origins of a power of the sum of squared errors.
    """
    votes, total = np.zeros(len(errors)), np.zeros(errors.shape[1:])
    squares = np.einsum("cos,cos->co", errors, errors)
    for _ in range(VOTES):
        sums = squares + 2 * np.einsum("cos,os->co", errors, total) + np.vecdot(total, total)
        best = np.argmin((np.abs(sums) ** power).sum(axis=1))
        votes[best] += 1
        total += errors[best]
    return votes
