"""Ways to divide and thin rows, all of which keep them in time order."""

import numpy as np

from lagspace.runtime.types import Integers

GOLDEN_RATIO = (1 + 5**0.5) / 2


def evenly(count: int, most: int | None) -> Integers:
    """At most `most` of `range(count)`, one from each equal stretch.

    The place within a stretch moves by the golden ratio, so that no period is locked on to.
    """
    if most is None or count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    turns = np.arange(most) * GOLDEN_RATIO
    return np.array(edges[:-1] + (turns - np.floor(turns)) * (edges[1:] - edges[:-1]), np.intp)


def folds(times: Integers, count: int, margin: int) -> list[tuple[Integers, Integers]]:
    """Positions to train on and to test, for `count` consecutive blocks of the rows.

    Training rows within `margin` of a tested block are dropped, as they share its values.
    """
    return [
        (
            np.flatnonzero((times < times[test[0]] - margin) | (times > times[test[-1]] + margin)),
            test,
        )
        for test in np.array_split(np.arange(len(times)), count)
    ]
