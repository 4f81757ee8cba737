"""The one counter: pairs of rows that are close in each of several subsets of columns."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike

from lagspace.neighbors._leaf import count_leaf
from lagspace.neighbors._pairs import arrange, count_leaves
from lagspace.neighbors._sweep import count_one, count_two
from lagspace.neighbors.columns import Column, Variable
from lagspace.neighbors.leaves import LEAF, Leaves, leaves_in_order, leaves_in_space
from lagspace.runtime.arguments import MAX_LAGS, check_integer
from lagspace.runtime.instructions import fastest
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Counts, Floats, Integers, Ranks, Workers
from lagspace.runtime.workers import run, spans
from lagspace.series.values import as_columns, per_column

#: Past this many rows, sweeping one column or two costs less than their part in a shared pass.
SWEEP_ROWS = 2**12
#: Past this many rows, a tree for each subset saves more than a shared pass does.
SHARED_PASS_ROWS = 2**15
#: Visits of a point to a leaf's column that make a task of some tens of milliseconds.
TASK_VISITS = 2**24
#: And rows swept.
TASK_SWEPT = 2**20


@checks_options
def count_pairs(
    points: ArrayLike, radius: ArrayLike, *, theiler: int = 0, workers: Workers = 1
) -> int:
    """Count the pairs of points that are close in every column.

    Close means ``abs(a - b) <= radius`` in float64. Pairs are unordered, and a point is never
    paired with itself. The count is exact, and memory is linear in the number of points.

    Parameters
    ----------
    points : array_like, shape (n,) or (n, m)
        One point a row. Rows with a NaN or a masked value are left out.
    radius : float or sequence of float
        One radius, or one for each column.
    theiler : int
        Count only pairs more than this many rows apart.
    workers : int or map-like callable
        The number of threads, or -1 for all cores.

    Returns
    -------
    int
        The number of pairs i < j with j - i > theiler that are close in every column.

    References
    ----------
    Theiler (1986), Physical Review A 34, 2427-2432, for the window.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.count_pairs([1, 2, 3, 4, 5, 6, 7, 8], 2)
    13
    >>> ls.count_pairs([[0, 0], [1, 5], [1, 50]], [1, 10])
    1
    """
    values, times = as_columns(points, "points")
    check_integer("the number of columns in points", len(values), most=MAX_LAGS)
    radii = per_column(radius, len(values), "radius")
    if len(times) < 2:
        return 0
    if min(radii) == max(radii) and (series := _embedded_series(values)) is not None:
        column = Variable(series).within(radii[0])  # lags of one series share one sort
        columns, times = [column.lagged(k) for k in range(len(values))], times + (len(values) - 1)
    else:
        columns = Variable(values).within(radii).split()
    counts = count_close(columns, [range(len(columns))], times, theiler=theiler, workers=workers)
    return int(counts[0, 0])


def _embedded_series(columns: Floats) -> Floats | None:
    """The series whose consecutive lags the columns are, in either order, if there is one."""
    for ordered in (columns, columns[::-1]) if len(columns) > 1 else ():
        if ordered[0, 1] == ordered[1, 0] and not np.count_nonzero(
            ordered[:-1, 1:] != ordered[1:, :-1]
        ):
            return np.concatenate([ordered[0], ordered[1:, -1]])
    return None


def count_close(
    columns: Sequence[Column],
    subsets: Sequence[Sequence[int]],
    times: Integers,
    *,
    theiler: int = 0,
    clock: Floats | None = None,
    workers: Workers = 1,
) -> Counts:
    """Counts, (batch, subset), of the pairs of `times` close in all of a subset's columns.

    `times` ascend, none less than a column's lag. A subset names each column at
    most once, and an empty one counts every pair. Pairs within `theiler` of each other on the
    `clock` (by default, in time) are left out.
    """
    if len(times) > LEAF:
        counts = _count_in_groups(columns, subsets, times, workers)
    else:
        counts = _count_in_order(columns, subsets, times, workers)
    if theiler:
        # Time is one more column: take away the pairs that are close in it too.
        clock = np.arange(columns[0].values.shape[1], dtype=float) if clock is None else clock
        timed = [*columns, Variable(clock).within(theiler)]
        too_soon = [[*subset, len(columns)] for subset in subsets]
        counts = counts - _count_in_order(timed, too_soon, times, workers)
    return counts


def _count_in_groups(
    columns: Sequence[Column], subsets: Sequence[Sequence[int]], times: Integers, workers: Workers
) -> Counts:
    """Each subset is counted alone where that is quicker, and the rest share a pass."""
    widest = max(map(len, subsets))
    swept = 2 if len(columns) <= 2 or len(times) > SWEEP_ROWS else -1
    most = widest if len(times) > SHARED_PASS_ROWS else swept
    groups = [[s] for s, subset in enumerate(subsets) if len(subset) <= most]
    if widest > most:
        groups.append([s for s, subset in enumerate(subsets) if len(subset) > most])
    counts = np.empty((max(len(column.windows) for column in columns), len(subsets)), np.int64)
    count = partial(_count_group, columns, times, workers)
    tasks = [[subsets[s] for s in group] for group in groups]
    for group, found in zip(groups, run(count, tasks, label="Counting pairs"), strict=True):
        counts[:, group] = found
    return counts


def _count_group(
    columns: Sequence[Column], times: Integers, workers: Workers, subsets: Sequence[Sequence[int]]
) -> Counts:
    place = {k: at for at, k in enumerate(sorted(set().union(*subsets)))}
    columns, subsets = [columns[k] for k in place], [[place[k] for k in each] for each in subsets]
    if not columns:
        return np.array([[len(times) * (len(times) - 1) // 2]])
    if len(columns) <= 2:
        tables = spans(max(len(column.windows) for column in columns), TASK_SWEPT // len(times))
        swept = run(partial(_sweep, columns, times), tables, workers, "Counting pairs")
        return np.concatenate(swept)[:, np.newaxis]
    if set(range(len(columns))).intersection(*filter(len, subsets)):
        return _count_in_space(columns, subsets, times, workers)
    # With no column in common no leaf can be skipped, so full leaves are best.
    return _count_in_order(columns, subsets, times, workers)


def _count_in_space(
    columns: Sequence[Column], subsets: Sequence[Sequence[int]], times: Integers, workers: Workers
) -> Counts:
    """Leaves that suit one table don't suit the next, but a few are cheap whatever they hold."""
    each = leaves_in_space(times, columns[0].values.shape[1], columns)
    cuts = [*each] if len(times) > SWEEP_ROWS else [next(each)]
    if len(cuts) == 1:
        return _count(columns, subsets, cuts[0], workers)
    tables = ([column.tables(table) for column in columns] for table in spans(len(cuts), 1))
    return np.vstack([*map(_count, tables, repeat(subsets), cuts, repeat(workers))])


def _sweep(columns: Sequence[Column], times: Integers, tables: slice) -> Counts:
    parts = [column.tables(tables) for column in columns]
    counts = np.empty(tables.stop - tables.start, np.int64)
    kernel: Callable[..., None] = count_one if len(columns) == 1 else count_two
    fastest(kernel)(*parts, np.ascontiguousarray(times, np.intp), counts)
    return counts


def _count_in_order(
    columns: Sequence[Column], subsets: Sequence[Sequence[int]], times: Integers, workers: Workers
) -> Counts:
    length = columns[0].values.shape[1]
    if len(times) > LEAF or length > 2 * LEAF:
        return _count(columns, subsets, leaves_in_order(times, length), workers)
    return run(partial(_count_leaf, columns, subsets), [times], workers)[0]


def _count_leaf(
    columns: Sequence[Column], subsets: Sequence[Sequence[int]], times: Integers
) -> Counts:
    times, length = np.ascontiguousarray(times, np.intp), columns[0].values.shape[1]
    return fastest(count_leaf)(columns, _listed(subsets), len(subsets), times, length)


def _listed(subsets: Sequence[Sequence[int]]) -> list[int]:
    return [k for subset in subsets for k in (len(subset), *subset)]


def _count(
    columns: Sequence[Column], subsets: Sequence[Sequence[int]], leaves: Leaves, workers: Workers
) -> Counts:
    slots, starts = leaves
    points, n_leaves = starts.item(-1), len(starts) - 1
    arranged, batches = fastest(arrange)(columns, slots, starts)
    listed, shape = _listed(subsets), (max(batches), len(subsets))
    count = partial(_count_span, (arranged, batches, listed, starts, len(slots)), shape)
    tasks = spans(n_leaves, TASK_VISITS // (points * shape[0] * (len(columns) + len(subsets))))
    first, *others = run(count, tasks, workers, "Counting pairs")
    return sum(others, first)


def _count_span(
    job: tuple[Ranks, list[int], list[int], Ranks, int], shape: tuple[int, int], span: slice
) -> Counts:
    counts = np.zeros(shape, np.int64)
    fastest(count_leaves)(*job, span.start, span.stop, counts)
    return counts
