"""Manuca & Savit's ρ and ξ of every lag, against shuffled residuals, at a linear cost.

Counting pairs is quadratic, so a long series is dealt into blocks. Each is shuffled on its own,
and a replicate sums one shuffle from each block, which is still a permutation test. The model is
fitted to all the blocks at once: the slight overfit of each block's own fit would add up.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.surrogates import shuffled
from lagspace.checking.regression import Regression, noise_scale
from lagspace.checking.settings import Settings
from lagspace.neighbors.columns import Column, Variable
from lagspace.probability.events import F, R, X, rho, xi
from lagspace.probability.plan import Plan, indicator_values
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag
from lagspace.series.scale import is_affine, robust_scale

#: In robust standard deviations.
RADII = (0.3, 0.6)
#: A block has at most so many rows, and at least so many shuffles.
BLOCK_ROWS, LEAST_SHUFFLES = 512, 19


def xi_applies(regression: Regression) -> list[bool]:
    """For each lag, whether ξ can be tested: not where the prediction is affine in it alone.

    Nor for cross-fitted predictions, to whose own noise any lag would add something; nor for a
    driver, whose slow drift marks the pairs near in time, which share shocks through f.
    """
    table, fitted = regression.table, regression.table.target - regression.residuals
    possible = regression.basis.shape[1] > 1 and regression.volatility is None
    return [
        possible and not lag.is_driver and not is_affine(fitted, column)
        for lag, column in zip(table.lags, table.past.T, strict=True)
    ]


def pair_evidence(regression: Regression, with_xi: Sequence[bool], settings: Settings) -> Floats:
    """-log(p / weight), as (1 + replicate, lag), starting with the data's. Its weights sum to 1."""
    from scipy.special import log_ndtr

    rows, errors = len(regression.errors), regression.errors[np.newaxis]
    count, plan = -(-rows // BLOCK_ROWS), _plan(regression.table.lags, with_xi)
    blocks = [
        _Block(regression, slice(k, rows, count), plan, settings.theiler) for k in range(count)
    ]
    total = settings.n_resamples + 1
    shuffles = max(-(-total // count) - 1, min(LEAST_SHUFFLES, total - 1))
    shuffle_seed, deal_seed = streams(settings.pair_seed, 2)
    shuffle = partial(_shuffle, regression, blocks)
    null = resample(shuffle, shuffles, rows, shuffle_seed, settings.workers, least=10)
    observed = np.stack([block.score(errors) for block in blocks], axis=1)
    scores = _studentised(np.vstack([observed, null]))

    dealt, generator = np.arange(1, total) % len(scores), np.random.default_rng(deal_seed)
    sums = sum(scores[np.append(0, generator.permutation(dealt)), k] for k in range(count))
    # A lag's statistics are noisy views of one thing, so their sum is stronger than their largest.
    sizes = [len(RADII) * (1 + both) for both in with_xi]
    pooled = _studentised(np.add.reduceat(sums, np.cumsum([0, *sizes[:-1]]), axis=1))
    evidence: Floats = -log_ndtr(-pooled) - np.log(len(sizes))
    return np.where(pooled.any(axis=0), evidence, -np.inf)


def _plan(lags: Sequence[Lag], with_xi: Sequence[bool]) -> Plan[Lag]:
    pairs = zip(lags, with_xi, strict=True)
    return Plan(kind(lag) for lag, both in pairs for kind in (rho, xi)[: 1 + both])


class _Block:
    """ρ and ξ, on some rows, of the series that some errors make."""

    def __init__(self, regression: Regression, rows: slice, plan: Plan[Lag], theiler: int) -> None:
        table, errors = regression.table, regression.errors[rows]
        self.rows, self.plan, self.theiler, self.clock = rows, plan, theiler, table.clock[rows]
        self.fitted, self.scale = table.target[rows] - table.target[0] - errors, noise_scale(errors)
        fixed = {F: self.fitted, **dict(zip(table.lags, table.past[rows].T, strict=True))}
        self.fixed = {lag: _columns(values) for lag, values in fixed.items()}

    def score(self, errors: Floats) -> Floats:
        """(replicate, statistic), by lag and then by radius."""
        errors = errors[:, self.rows]
        columns = {**self.fixed, R: _columns(errors, self.scale)}
        if X in self.plan.conditions:
            columns[X] = _columns(self.fitted + errors)
        times, counts = np.arange(errors.shape[1]), []
        for radius in range(len(RADII)):
            at_radius: dict[Lag, Column] = {lag: each[radius] for lag, each in columns.items()}
            counts.append(self.plan.count(at_radius.__getitem__, times, self.theiler, self.clock))
        return indicator_values(np.stack(counts, axis=2)).reshape(len(errors), -1)


def _columns(values: Floats, scale: Floats | float | None = None) -> list[Column]:
    variable = Variable(values)
    scale = robust_scale(variable.ascending) if scale is None else scale
    return [variable.within(mu * scale) for mu in RADII]


def _shuffle(
    regression: Regression, blocks: Sequence[_Block], generator: np.random.Generator, size: int
) -> Floats:
    errors = np.empty((size, len(regression.errors)))
    for each in blocks:
        errors[:, each.rows] = shuffled(regression.errors[each.rows], generator, size)
    # The fit stays as it is, so that a row which it follows closely stays close in a replicate.
    errors -= errors @ regression.taken_out @ regression.taken_out.T
    return np.stack([each.score(errors) for each in blocks], axis=1)


def _studentised(values: Floats) -> Floats:
    """In standard deviations along the first axis; 0 for what is undefined, or never varies."""
    count = np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
    centred = np.nan_to_num(values - np.nansum(values, axis=0) / count)
    deviation = np.sqrt((centred**2).sum(axis=0) / count)
    scores: Floats = centred / np.where(deviation > 1e-12, deviation, np.inf)
    return scores
