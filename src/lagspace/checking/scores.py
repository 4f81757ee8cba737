"""Score tests: do the residuals lean along directions that the model left out?

A test is a few functions of the past, g. Its score, s = Σ g r, is near zero if nothing in the
past predicts the residual r, and s' V⁻¹ s is then χ². Replicates flip the residuals' signs, which
keeps any pattern in their size, and all their scores are one matrix product.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lagspace.bootstrap.surrogates import flipped
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Integers
from lagspace.runtime.workers import checkpoint, spans

Singles: TypeAlias = NDArray[np.float32]

#: A direction is lost in round-off once the model's terms leave less than this of its square.
SPANNED = 1e-9
#: Σ g² r² is too small when few rows count and their residuals happen to be alike, as after rare
#: events. Giving this weight to σ² Σ g² cancels that skew (Delyon, 2009). Replicates have no skew:
#: with as much distrust they reject rare events too often, and with none they lose power.
DISTRUST = 2 / 3
#: The rows around each whose residuals give the usual size at that time.
NEARBY_ROWS = 21
#: The slow part of a series is its mean over stretches of about so many rows, and of a number
#: within these limits.
STRETCH_ROWS, STRETCHES = 20, (8, 24)
#: A random walk adds this much to the mean square of a slow score, where noise adds nothing.
WANDER = 1.5
#: Replicates in a block, enough for the matrix product to run at full speed.
BLOCK = 128
#: A longer series has its rows flipped in so many groups. It is prime, so no season fills a group.
GROUPS = 4093
#: The values in a batch of directions, few enough to stay in cache.
BATCH_VALUES = 2**20


class Probe(NamedTuple):
    #: (direction, row)
    directions: Floats
    #: Its share of the level.
    weight: float
    #: The suspects that it bears on. Of several, it counts against the one that looks worst.
    suspects: Sequence[int]


class _Batch(NamedTuple):
    """Tests with equally many directions."""

    positions: list[int]
    #: (test, direction, row), orthonormal. Single precision halves the time and the memory.
    directions: Singles

    def scores(self, errors: Singles, rows: slice = slice(None)) -> Floats:
        """(test, direction, replicate), from (replicate, row)."""
        flat = self.directions.reshape(-1, errors.shape[1])[:, rows] @ errors[:, rows].T
        return flat.reshape(*self.directions.shape[:2], -1).astype(float)

    def grouped(self, weights: Singles) -> "_Batch":
        """The directions' weighted sums over every GROUPS-th row."""
        sums = np.zeros((*self.directions.shape[:2], GROUPS), np.float32)
        for span in spans(len(weights), GROUPS):
            sums[..., : span.stop - span.start] += self.directions[..., span] * weights[span]
        return _Batch(self.positions, sums)

    def spreads(self, sizes: Floats) -> tuple[Floats, Floats]:
        """The eigenvalues of Σ g g' size², (test, direction, 1), and its eigenvectors as rows."""
        values, vectors = np.linalg.eigh(_products(self.directions * sizes.astype(np.float32)))
        return values[..., np.newaxis], vectors.swapaxes(1, 2)


class Family:
    """Many tests, each made orthogonal to a model's terms, so that it allows for their fit.

    Its evidence against a suspect is the largest -log(p / weight) among that suspect's tests.
    """

    def __init__(self, tests: Iterable[Probe], basis: Floats, suspects: int) -> None:
        self.suspects = suspects
        self.accused: list[Sequence[int]] = []
        weights: list[float] = []
        self.batches: list[_Batch] = []
        by_size = defaultdict[int, dict[int, Floats]](dict)
        for test in _orthonormal_tests(tests, basis):
            if len(directions := test.directions):
                waiting = by_size[len(directions)]
                waiting[len(weights)] = directions
                weights.append(test.weight)
                self.accused.append(test.suspects)
                if len(waiting) * directions.size >= BATCH_VALUES:
                    self.batches.append(_batch(by_size.pop(len(directions))))
        self.batches += map(_batch, by_size.values())
        self.penalties = -np.log(weights)
        #: The share of each row's noise that the fit leaves.
        self.freedom = np.maximum(1 - np.einsum("ij,ij->i", basis, basis), SPANNED)

    def observed(self, residuals: Floats, wander: float = 0, inflation: float = 1) -> Floats:
        """The evidence from the data, (1, suspect), with a variance that is hard to fool.

        It is never far below what the residuals' usual size implies, overall or at that time. On a
        series that wanders, which `slowness` measures, slow directions agree with the residuals by
        chance (Dickey and Fuller), so theirs is raised. `inflation` multiplies them all.
        """
        from scipy.ndimage import uniform_filter1d

        residuals, sizes = self._standard(residuals)
        nearby = np.sqrt(np.abs(uniform_filter1d(sizes**2, NEARBY_ROWS)), dtype=np.float32)
        starts, lengths = _stretches(len(sizes))
        errors, statistics = residuals[np.newaxis].astype(np.float32), []
        for batch in self.batches:
            spreads, axes = batch.spreads(sizes)
            usual = np.maximum(_along(axes, batch.directions * nearby), 1)
            slow = _along(axes, np.add.reduceat(batch.directions, starts, axis=2) / lengths**0.5)
            variances = (
                _guarded(spreads, DISTRUST, usual) * (1 + WANDER * wander * slow) * inflation
            )
            statistics.append((axes @ batch.scores(errors)) ** 2 / variances)
        return self._evidence(statistics, 1)

    def under_flips(self, residuals: Floats) -> "Flips":
        """What draws the evidence of replicates whose residuals have random signs.

        Many rows are flipped once and summed in groups, which the replicates then flip. The sums
        have the scores' covariance, and a few large residuals stay as few large sums.
        """
        family, sizes = self, self._standard(residuals)[1]
        if len(sizes) > GROUPS:
            weights = flipped(sizes.astype(np.float32), spawned(0), 1)[0]
            family, sizes = copy(self), np.ones(GROUPS)
            family.batches = [batch.grouped(weights) for batch in self.batches]
        spreads = [batch.spreads(sizes) for batch in family.batches]
        whiteners = [axes / np.sqrt(_guarded(values, DISTRUST / 2)) for values, axes in spreads]
        return Flips(family, sizes.astype(np.float32), whiteners)

    def of_independent(self, values: Singles, picks: Integers) -> Floats:
        """The evidence, (replicate, suspect), from draws that have one variance throughout.

        The rows are cut into equal parts, and `picks`, (part, replicate), say which of the draws,
        (draw, row), each replicate has in each.
        """
        centred = values - values.mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.einsum("ij,ij->i", centred, centred) / values.shape[1])
        centred /= np.where(spreads > 0, spreads, 1)[:, np.newaxis]
        length = values.shape[1]
        parts = [*zip(spans(length, -(-length // len(picks))), picks, strict=True)]
        squares = [
            np.square(sum(batch.scores(centred, rows)[..., drawn] for rows, drawn in parts))
            for batch in self.batches
        ]
        return self._evidence(squares, picks.shape[1])

    def _standard(self, residuals: Floats) -> tuple[Floats, Floats]:
        """The residuals, and their sizes before the fit shrank them, in units of the usual size."""
        sizes = residuals / np.sqrt(self.freedom)
        usual = np.sqrt(np.mean(sizes**2))
        return residuals / usual, sizes / usual

    def _evidence(self, squares: Sequence[Floats], size: int) -> Floats:
        surprises = np.empty((len(self.accused), size))
        for batch, each in zip(self.batches, squares, strict=True):
            surprises[batch.positions] = surprise(each.sum(axis=1), each.shape[1])
        surprises -= self.penalties[:, np.newaxis]
        evidence, replicates = np.full((self.suspects, size), -np.inf), np.arange(size)
        for accused, each in zip(self.accused, surprises, strict=True):
            if len(accused) == 1:
                np.maximum(evidence[accused[0]], each, out=evidence[accused[0]])
            else:
                worst = np.take(accused, evidence[accused, :].argmax(axis=0)), replicates
                evidence[worst] = np.maximum(evidence[worst], each)
        return evidence.T


@dataclass(frozen=True)
class Flips:
    family: Family
    sizes: Singles
    #: For each batch, V to the power -1/2. No flip changes it.
    whiteners: list[Floats]

    def __call__(self, generator: np.random.Generator, size: int) -> Floats:
        errors = flipped(self.sizes, generator, size)
        pairs = zip(self.whiteners, self.family.batches, strict=True)
        squares = [(whitener @ batch.scores(errors)) ** 2 for whitener, batch in pairs]
        return self.family._evidence(squares, size)


def _orthonormal_tests(tests: Iterable[Probe], basis: Floats) -> Iterator[Probe]:
    """`orthonormal` for many tests, several of which share each pass over the basis."""
    remaining = iter(tests)
    while chunk := [*islice(remaining, 1 + BATCH_VALUES // len(basis) // 2)]:
        checkpoint()
        found = _orthonormal_each([test.directions for test in chunk], basis)
        for test, directions in zip(chunk, found, strict=True):
            yield test._replace(directions=directions)


def _orthonormal_each(sets: Sequence[Floats], basis: Floats) -> Iterator[Floats]:
    rest, stop = np.vstack(sets, dtype=float), 0
    overlaps = rest @ basis
    rest -= overlaps @ basis.T
    for directions in sets:
        own = slice(stop, stop := stop + len(directions))
        yield whitener(directions @ directions.T, overlaps[own]) @ rest[own]


def _batch(tests: dict[int, Floats]) -> _Batch:
    return _Batch([*tests], np.array([*tests.values()], np.float32))


def _guarded(spreads: Floats, distrust: float, usual: Floats | float = 1) -> Floats:
    """Variances, moved towards the usual ones where they are smaller."""
    return spreads + distrust * np.maximum(usual - spreads, 0)


def _products(directions: NDArray[np.floating]) -> Floats:
    return np.array(directions @ directions.swapaxes(1, 2), float)


def _along(axes: Floats, directions: NDArray[np.floating]) -> Floats:
    """The squared lengths of some directions once they are turned to the axes."""
    squares: Floats = (axes @ _products(directions) * axes).sum(axis=2, keepdims=True)
    return squares


def orthonormal(directions: Floats, basis: Floats) -> Floats:
    """Orthonormal rows that span what the `directions` add to the columns of `basis`."""
    return next(_orthonormal_each([directions], basis))


def widened(basis: Floats, directions: Floats) -> Floats:
    """The columns of `basis`, and then what the `directions` add to them."""
    return np.vstack([basis.T, orthonormal(directions, basis)]).T


def whitener(products: Floats, overlaps: Floats) -> Floats:
    """What makes directions orthonormal beyond a basis, from their products with both."""
    units = 1 / np.sqrt(np.maximum(products.diagonal(), 1e-300))
    squares, axes = np.linalg.eigh(
        (products - overlaps @ overlaps.T) * units * units[:, np.newaxis]
    )
    mixes: Floats = (axes[:, squares > SPANNED] / np.sqrt(squares[squares > SPANNED])).T * units
    return mixes


def surprise(statistics: Floats, freedom: int) -> Floats:
    """-log P(χ² ≥ statistic), by Wilson and Hilferty's cube root, which never underflows."""
    from scipy.special import log_ndtr

    variance = 2 / (9 * freedom)
    logs: Floats = log_ndtr((1 - variance - np.cbrt(statistics / freedom)) / variance**0.5)
    return -logs


def slowness(values: Floats) -> float:
    """How like a random walk some values are, from 0 to 1. A few shifts of level don't count.

    From one stretch to the next, a walk's mean moves with four times the variance within them.
    """
    starts, lengths = _stretches(len(values))
    slow = slow_part(values)
    within = np.median(np.add.reduceat((values - slow) ** 2, starts) / lengths)
    moves = np.sort(np.diff(slow[starts]) ** 2)[: 4 * (len(starts) - 1) // 5]
    # The lower four fifths of a χ² have a mean of 0.44.
    return float(min(1, moves.mean() / 0.44 / (4 * within))) if within and len(moves) else 0.0


def slow_part(values: Floats) -> Floats:
    """Each value's mean over its stretch of time."""
    starts, lengths = _stretches(len(values))
    return np.repeat(np.add.reduceat(values, starts) / lengths, lengths)


def _stretches(rows: int) -> tuple[Integers, Integers]:
    count = min(rows, np.clip(rows // STRETCH_ROWS, *STRETCHES))
    edges = np.arange(count + 1) * rows // count
    return edges[:-1], np.diff(edges)
