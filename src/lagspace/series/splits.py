"""Ways to divide and thin rows, all of which keep them in time order."""

import numpy as np

from lagspace.runtime.arguments import whole
from lagspace.runtime.types import Integers

GOLDEN_RATIO = (1 + 5**0.5) / 2


def row_cap(max_rows: int | None, least: int = 50) -> int:
    """`max_rows` as a number; None means no cap."""
    return np.iinfo(np.intp).max if max_rows is None else whole("max_rows", max_rows, least=least)


def evenly(count: int, most: int) -> Integers:
    """At most `most` of `range(count)`, one from each equal stretch.

    The place within a stretch moves by the golden ratio, so that no period is locked on to.
    """
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    turns = np.arange(most) * GOLDEN_RATIO
    return np.array(edges[:-1] + (turns - np.floor(turns)) * (edges[1:] - edges[:-1]), np.intp)


def at_random(count: int, most: int, generator: np.random.Generator) -> Integers:
    """At most `most` of `range(count)`, drawn without replacement."""
    if count <= most:
        return np.arange(count)
    return np.sort(generator.choice(count, most, replace=False))


def folds(rows: Integers, count: int, margin: int) -> list[tuple[Integers, Integers]]:
    """Positions to train on and to test, for `count` consecutive blocks of the rows.

    Training rows within `margin` of a tested block are dropped, as they share its values.
    """
    return [
        (np.flatnonzero((rows < rows[test[0]] - margin) | (rows > rows[test[-1]] + margin)), test)
        for test in np.array_split(np.arange(len(rows)), count)
    ]
