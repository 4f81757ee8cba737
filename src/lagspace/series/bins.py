"""Values in bins of about equal size."""

import numpy as np

from lagspace.runtime.types import Floats, Integers


def bins(values: Floats, count: int) -> Integers:
    """Each value's bin, numbered from 0, among at most `count` of about equal size."""
    edges = np.quantile(values, np.arange(1, count) / count, method="lower")
    raw = np.searchsorted(edges, values)
    return (np.cumsum(np.bincount(raw) > 0) - 1)[raw]


def bin_means(values: Floats, labels: Integers) -> Floats:
    """The mean of the values in each bin."""
    return np.bincount(labels, values) / np.maximum(np.bincount(labels), 1)


def bin_count(rows: int) -> int:
    """As many bins as the rows can fill."""
    return int(np.clip(rows**0.5 / 2, 3, 20))
