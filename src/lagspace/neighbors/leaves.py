"""Rows cut into leaves. Any cut gives the same counts; a tight one lets most pairs be skipped."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lagspace.neighbors._columns import route
from lagspace.neighbors.columns import Column
from lagspace.runtime.instructions import fastest
from lagspace.runtime.types import Floats, Integers, Ranks
from lagspace.series.splits import evenly

LEAF = 512
#: The tree is grown on a sample, since growing it on every row costs more than counting.
#: A cell holds at most this many of the sample, and so about CELL_ROWS of the rows.
CELL_SAMPLE = 28
CELL_ROWS = 440
#: A column is worth cutting into cells about this many windows wide.
CELL_WINDOWS = 3


class Leaves(NamedTuple):
    #: For each time, LEAF * leaf + its row's place in that leaf, or -1 where there is no row.
    slots: Ranks
    #: The number of rows before each leaf, and then in all.
    starts: Ranks


def leaves_in_order(times: Integers, length: int) -> Leaves:
    """Full leaves of consecutive rows. The odd rows come first, since that leaf is read most."""
    spare = -len(times) % LEAF
    starts = np.array([0, *range(LEAF - spare, len(times) + 1, LEAF)], np.intc)
    slots = np.arange(len(times), dtype=np.intc)
    if len(times) > LEAF:
        slots[LEAF - spare :] += spare
    return Leaves(_by_time(slots, times, length), starts)


def leaves_in_space(times: Integers, length: int, columns: Sequence[Column]) -> Iterator[Leaves]:
    """For each table of the batch, its rows by the cells of one k-d tree, grown on the first."""
    columns, splits = _worth_splitting(columns, len(times) / CELL_ROWS), None
    for table in range(max(len(column.values) for column in columns)):
        points = _in_radii([column.tables(slice(table, table + 1)) for column in columns], times)
        splits = splits or _grow(points)
        cell, place = np.zeros(len(times), np.intc), np.empty(len(times), np.intc)
        fastest(route)(points, *splits, cell, place, sizes := np.zeros(len(splits[0]), np.intc))
        slots, starts = _packed(cell, place, sizes)
        yield Leaves(_by_time(slots, times, length), starts)


def _in_radii(columns: Sequence[Column], times: Integers) -> Floats:
    """Measured in radii, the tree splits first where most pairs can be ruled out."""
    points = np.empty((len(columns), len(times)))
    with np.errstate(over="ignore"):
        for point, column in zip(points, columns, strict=True):
            values = column.values[0, : column.values.shape[1] - column.lag]
            if len(values) > len(times):
                values = values[times - column.lag]
            np.multiply(values, 1 / max(column.radius[0], 1e-100), out=point)
    return points.clip(-1e150, 1e150, out=points)


def _packed(cell: Ranks, place: Ranks, sizes: Ranks) -> tuple[Ranks, Ranks]:
    # A cell can overflow a leaf, by chance or because identical points are never split.
    leaves = -(-sizes // LEAF)
    first_leaf = leaves.cumsum(dtype=np.intc) - leaves
    before = np.repeat(sizes.cumsum() - sizes - LEAF * first_leaf, leaves)
    starts = np.append(before + LEAF * np.arange(len(before)), len(cell)).astype(np.intc)
    return (LEAF * first_leaf).take(cell) + place, starts


def _worth_splitting(columns: Sequence[Column], cells: float) -> Sequence[Column]:
    """The fewest columns with room for the cells, since each one multiplies a cell's neighbours."""
    length = columns[0].values.shape[1]
    middle = [column.windows[0, :, length // 2].tolist() for column in columns]
    cuts = [max(length / (CELL_WINDOWS * max(high - low, 1)), 1) for low, high in middle]
    chosen: list[Column] = []
    for k in sorted(range(len(columns)), key=lambda k: -cuts[k]):
        chosen.append(columns[k])
        if (cells := cells / cuts[k]) <= 1 and len(chosen) > 1:
            break
    return chosen


def _grow(points: Floats) -> tuple[Ranks, Floats, Ranks, int]:
    """Each node's column, split and lesser child; and the tree's depth."""
    from scipy.spatial import cKDTree

    n = points.shape[1]
    sample = points.take(evenly(n, n * CELL_SAMPLE // CELL_ROWS), axis=1).T
    tree = cKDTree(sample, CELL_SAMPLE, compact_nodes=False)
    nodes: list[Any] = [tree.tree]
    column, split, lesser = [], [], []
    for number, node in enumerate(nodes):
        column.append(max(node.split_dim, 0))
        if node.lesser is None or node.greater is None:
            split.append(np.inf)
            lesser.append(number)
        else:
            split.append(node.split)
            lesser.append(len(nodes))
            nodes += [node.lesser, node.greater]
    return np.array(column, np.intc), np.array(split), np.array(lesser, np.intc), nodes[-1].level


def _by_time(slots: Ranks, times: Integers, length: int) -> Ranks:
    if len(times) == length:
        return slots
    spread = np.empty(length, np.intc)
    spread.fill(-1)
    spread[times] = slots
    return spread
