"""Section IV of Manuca & Savit: the directions that predict the series best."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lagspace import defaults
from lagspace.models.polynomial import Polynomial
from lagspace.models.tunable import Whitened
from lagspace.neighbors.columns import Column
from lagspace.reconstruction.directions import Space
from lagspace.reconstruction.predictability import Predictability
from lagspace.reconstruction.search import maximize
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Lags, Seed, SeriesLike, Workers
from lagspace.series.inputs import as_recording
from lagspace.series.memory import theiler_window
from lagspace.series.recording import LagTable
from lagspace.series.scale import require_variation
from lagspace.series.splits import evenly

MAX_ROWS, LEAST_ROWS = 8192, 40
#: The last part of the rows, which only scores the directions.
HELD_OUT = 0.2
#: A direction is useful if it raises held-out S by this many standard errors and by this
#: share of itself, on so many pairs.
LEAST_Z, LEAST_GAIN, LEAST_PAIRS = 3.5, 0.02, 30
MAX_DIRECTIONS = 12
#: By default, the radius times the rows is at least this, which gives a row some 30 neighbours.
#: Noise can hide a direction at so fine a radius, and then the widest is tried.
NEIGHBORLY, WIDEST_MU = 50, 0.6


@checks_options
def optimize_space(
    x: SeriesLike,
    terms: Lags | Polynomial | str = defaults.SPACE_LAGS,
    *,
    n_directions: int | None = None,
    mu: float | None = None,
    joint: bool = False,
    exog: Any = None,
    delay: int = 1,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Space:
    """Find directions y1, y2, ... that maximise S_j = P(x close | y1 ... yj close).

    The directions are found on the first four fifths of the rows. They are scored on the pairs
    that the search never saw: those with a member in the last fifth.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    terms : int, sequence or Polynomial
        What the directions are made of: so many lags, or a polynomial's terms.
    n_directions : int, optional
        By default, directions are added while they raise the held-out S convincingly.
    mu : float, optional
        The radius, in each column's robust standard deviations. By default the paper's 0.05, or
        50 over the rows if that is more; or 0.6 if only that shows a direction.
    joint : bool
        Afterwards move all the directions together, to maximise the last S alone.
    exog : mapping or DataFrame, optional
        Drivers that the terms name.
    theiler : int, optional
        By default, the time for which the series stays correlated.
    max_rows : int or None
        On a longer series, use this many evenly spread rows.
    delay, rng, workers
        The spacing of the lags, the seed, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Space
        The directions' `coefficients`, their `held_out` S, and `transform` for new data.

    Notes
    -----
    Each direction is a weighted sum of the terms. Direction j maximises S_j less its binomial
    standard error, with the earlier directions held, by Nelder-Mead from many starts.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, section IV.

    Examples
    --------
    >>> import lagspace as ls
    >>> space = ls.optimize_space(ls.datasets.lorenz(2000, rng=0), n_directions=2, rng=0)
    >>> space.held_out[2] > space.plain[2] + 0.1
    True
    """
    polynomial = Polynomial(terms) if isinstance(terms, str) else terms
    if not isinstance(polynomial, Polynomial):
        polynomial = Polynomial(lags=polynomial, delay=delay)
    check_integer("the number of terms", len(polynomial.terms))
    most = min(len(polynomial.terms), MAX_DIRECTIONS)
    if n_directions is not None:
        check_integer("n_directions", n_directions, most=most)
    generator, recording = spawned(rng), as_recording(x, exog)
    window = theiler_window(recording, theiler)
    least = LEAST_ROWS + 2 * len(polynomial.terms) + int((window + 2) / HELD_OUT)
    times = recording.times(polynomial.inputs, least=least)
    table = recording.table(polynomial.inputs, times[evenly(len(times), max_rows)])
    finest = min(max(defaults.SPACE_MU, round(NEIGHBORLY / len(table.times), 2)), WIDEST_MU)
    find = partial(_optimized, table, len(times), polynomial, n_directions, joint, window)
    space = find(mu or finest, generator, workers)
    if mu is None and not space.useful and finest < WIDEST_MU:
        wide = find(WIDEST_MU, generator, workers)
        return wide if wide.useful else space
    return space


def _optimized(
    table: LagTable,
    available_rows: int,
    polynomial: Polynomial,
    n_directions: int | None,
    joint: bool,
    window: int,
    mu: float,
    generator: np.random.Generator,
    workers: Workers,
) -> Space:
    seen, most = int((1 - HELD_OUT) * len(table.times)), min(len(polynomial.terms), MAX_DIRECTIONS)
    training, design = table.take(np.arange(seen)), polynomial.design(table.past)
    require_variation(training.target, "The first part of x")
    whitened = Whitened(design[:seen], training.target)
    search = _Search(Predictability(training, mu, window), whitened.columns)
    scorer = Predictability(table, mu, window)

    def held_out(directions: Floats) -> list[tuple[int, int]]:
        columns = [*map(scorer.column, directions @ whitened.to_terms.T @ design.T)]
        return [scorer.counts(columns[:j], seen) for j in range(len(columns) + 1)]

    directions, useful = np.empty((0, len(whitened.columns))), 0
    for j in range(1, (n_directions or most) + 1):
        objective = partial(search.score, [*map(search.column, directions)])
        best = maximize(objective, whitened.starts(generator, directions), workers)
        extended = np.vstack([directions, best])
        if useful == j - 1 and _is_significant(len(table.times) - seen, *held_out(extended)[-2:]):
            useful = j
        elif n_directions is None:
            break
        directions = extended / np.linalg.norm(extended, axis=1, keepdims=True)
    if joint and len(directions) > 1:
        directions = search.together(directions, generator, workers)

    coefficients = directions @ whitened.to_terms.T
    for row in coefficients:  # the scale is arbitrary, so the weightiest term gets 1
        row /= row[np.argmax(np.abs(row) * design.std(axis=0))]
    counts = held_out(directions)
    shares = [_share(*pair) for pair in counts]
    trained = [*map(search.column, directions)]
    steps = range(1, len(directions) + 1)
    return Space(
        coefficients=coefficients,
        terms=polynomial,
        held_out={j: shares[j] for j in steps},
        pairs={j: counts[j][1] for j in steps},
        training={j: _share(*search.scorer.counts(trained[:j])) for j in steps},
        plain={
            j: _share(*scorer.counts([*scorer.lags.values()][:j], seen))
            for j in range(1, min(most, len(scorer.lags)) + 1)
        },
        delta={j: 1 - shares[j - 1] / shares[j] if shares[j] else np.nan for j in steps},
        unconditional=shares[0],
        useful=useful,
        joint=joint,
        mu=mu,
        theiler=window,
        rows=len(training.times),
        held_out_rows=len(table.times) - seen,
        available_rows=available_rows,
        target=table.target[seen:],
        coordinates=design[seen:] @ coefficients.T,
    )


@dataclass(frozen=True)
class _Search:
    scorer: Predictability
    whitened: Floats

    def column(self, direction: Floats) -> Column:
        return self.scorer.column(direction @ self.whitened)

    def score(self, fixed: Sequence[Column], directions: Floats) -> float:
        moving = directions.reshape(-1, len(self.whitened))
        return self.scorer.lower_bound([*fixed, *map(self.column, moving)])

    def together(
        self, directions: Floats, generator: np.random.Generator, workers: Workers
    ) -> Floats:
        """Climb from the given directions, and from other bases of much the same space."""
        count = len(directions)
        mixes = np.eye(count) + generator.normal(0, 0.5, (100, count, count))
        starts = np.concatenate([[directions], mixes @ directions])
        starts /= np.linalg.norm(starts, axis=2, keepdims=True)
        best = maximize(partial(self.score, []), list(starts.reshape(len(starts), -1)), workers)
        left = list(best.reshape(directions.shape))
        ordered: list[Floats] = []
        while left:  # put first whichever does most
            fixed = [*map(self.column, ordered)]
            ordered.append(left.pop(int(np.argmax([self.score(fixed, each) for each in left]))))
        return np.array(ordered)


def _share(pairs: int, given_pairs: int) -> float:
    return pairs / given_pairs if given_pairs else np.nan


def _is_significant(rows: int, before: tuple[int, int], after: tuple[int, int]) -> bool:
    """Whether the pairs that a new direction keeps are better than a random draw of as many."""
    if after[1] < LEAST_PAIRS or after[1] == before[1]:
        return False
    share = _share(*before)
    error = (share * (1 - share) * (1 / after[1] - 1 / before[1])) ** 0.5
    # Pairs that share a point are not independent, so the rows bound the precision too.
    least = max(LEAST_Z * error, 2 * (share * (1 - share) / rows) ** 0.5, LEAST_GAIN * share)
    return bool((after[0] - 0.5) / after[1] - share > least)  # with a continuity correction
