"""Does the mean of some values move, by more than their own persistence explains?

Flipping signs needs a model that has taken all the persistence out, and any such model also absorbs
a shift. So the values are averaged in blocks, and the block means are taken as an AR(1), with or
without a step, a bump or a trend. The statistic is twice the log of the likelihood ratio.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from lagspace.checking.regression import noise_scale
from lagspace.checking.suspects import best_cut
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Seed
from lagspace.series.bins import bin_means

#: Blocks have about so many rows, and their number is within these limits.
BLOCK_ROWS, BLOCKS = 10, (15, 40)
#: Their edges are moved by up to this share of a block.
UNEVEN = 0.1
MEMORIES = np.array([-0.5, -0.25, 0, 0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.97])
#: The replicates remember this much more than the data seems to, since short series understate it.
MARGIN = 0.2
#: What each shape pays for the freedom of its ends.
TREND, STEP, BUMP = 0, 4, 9
#: Several steps pay this much each, and need so many blocks each.
EACH_STEP, BLOCKS_A_STEP = 7, 6


class Drift(NamedTuple):
    #: The data's statistic, and then each replicate's.
    statistics: Floats
    is_trend: bool
    #: Where a step fits best.
    row: int


def sizes_of(errors: Floats) -> Floats:
    """Errors' sizes, on a scale with no heavy tail."""
    return np.tanh(errors / noise_scale(errors) / 2) ** 2


def drift(values: Floats, n_resamples: int, rng: Seed, steps: int = 1) -> Drift:
    """Test values that have no heavy tail. Several `steps` would otherwise pass for memory."""
    count = min(len(values), np.clip(len(values) // BLOCK_ROWS, *BLOCKS))
    # Equal blocks would beat slowly with a cycle of nearly their own length.
    edges = (np.arange(1, count) + UNEVEN * spawned(0).uniform(-1, 1, count - 1)) / count
    means = bin_means(values, np.searchsorted(edges, (np.arange(len(values)) + 0.5) / len(values)))
    _, [memory], [shape] = _likelihood_ratios(means[np.newaxis], steps)
    memory = min(memory + MARGIN, MEMORIES[-1])
    shocks = np.random.default_rng(rng).standard_normal((n_resamples, count))
    shocks[:, 0] /= np.sqrt(1 - memory**2)
    series = np.vstack([means, shocks @ np.linalg.inv(np.eye(count) - memory * np.eye(count, k=1))])
    parts = np.array_split(series, -(-len(series) // 256))
    statistics = np.concatenate([_likelihood_ratios(part, steps)[0] for part in parts])
    flat = np.full((len(values), 1), len(values) ** -0.5)
    row = best_cut(np.arange(len(values)), flat.T, values - values.mean(), flat)
    return Drift(statistics, bool(shape == 0), row)


def _likelihood_ratios(series: Floats, steps: int = 1) -> tuple[Floats, Floats, Floats]:
    """For each row: the statistic, the AR's coefficient with no shape, and the best shape."""
    count = series.shape[1]
    whiteners, shapes, charges = _shapes(count)
    white = (series - series.mean(axis=1, keepdims=True)) @ whiteners
    plain = (white**2).sum(axis=2) + 1e-300
    gains = ((white.astype(np.float32) @ shapes) ** 2).reshape(*plain.shape, -1)
    # The log of the determinant is -log(1 - memory²).
    scales = (1 - MEMORIES[:, np.newaxis] ** 2) ** (-1 / count)
    kinds = np.flatnonzero(np.diff(charges, prepend=-1))
    gains, charges = np.maximum.reduceat(gains, kinds, axis=2), charges[kinds]
    if (steps := min(steps, count // BLOCKS_A_STEP)) > 1:
        stairs = _stairs(white, shapes[..., kinds[1] : kinds[2]], steps)
        gains = np.concatenate([gains, stairs[..., 1:]], axis=2)
        charges = np.append(charges, EACH_STEP * np.arange(2, steps + 1))
    left = np.maximum(plain[..., np.newaxis] - gains, 1e-6 * plain[..., np.newaxis])
    without = plain * scales
    ratios = count * np.log(
        without.min(axis=0)[:, np.newaxis] / (left * scales[..., np.newaxis]).min(axis=0)
    )
    ratios -= charges
    return ratios.max(axis=1), MEMORIES[without.argmin(axis=0)], ratios.argmax(axis=1)


def _stairs(white: Floats, steps: Floats, count: int) -> Floats:
    """(memory, series, k): what the best step gains, then it and the next best, and so on."""
    scores, products = white.astype(np.float32) @ steps, steps.swapaxes(1, 2) @ steps
    norms, taken, gains = np.ones_like(scores), list[Floats](), []
    memory, series = np.c_[: len(white)], np.arange(white.shape[1])
    for _ in range(count):
        best = memory, series, (scores**2 / norms).argmax(axis=2)
        # Gram and Schmidt, on inner products alone.
        along = products[memory, best[2]] - sum(each * each[best][..., None] for each in taken)
        length = np.sqrt(norms[best])[..., np.newaxis]
        taken.append(along / length)
        gains.append((score := scores[best][..., np.newaxis] / length) ** 2)
        scores, norms = scores - score * taken[-1], np.maximum(norms - taken[-1] ** 2, 1e-4)
    return np.concatenate(gains, axis=2).cumsum(axis=2)


@cache
def _shapes(count: int) -> tuple[Floats, Floats, Floats]:
    """For each memory, what whitens a series and centres it, and the shapes so whitened."""
    blocks = np.arange(count)
    steps = [blocks >= start for start in blocks[2:-1]]
    bumps = [(blocks >= a) & (blocks < b) for a in blocks[2:-3:2] for b in blocks[a + 3 : -1]]
    shapes = np.array([blocks, *steps, *bumps], float)
    whiteners = np.eye(count) - MEMORIES[:, np.newaxis, np.newaxis] * np.eye(count, k=1)
    whiteners[:, 0, 0] = np.sqrt(1 - MEMORIES**2)
    level = whiteners.sum(axis=1, keepdims=True)
    whiteners -= whiteners @ level.swapaxes(1, 2) @ level / (level**2).sum(axis=2, keepdims=True)
    white = shapes @ whiteners
    white /= np.linalg.norm(white, axis=2, keepdims=True)
    charges = np.repeat([TREND, STEP, BUMP], [1, len(steps), len(bumps)])
    return whiteners, white.swapaxes(1, 2).astype(np.float32), charges
