"""How large a fault is, from the residuals in bins of a lag."""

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


def variance_explained(residuals: Floats, *columns: Floats) -> float:
    """The share of the variance in the bins' means, less what chance would put there."""
    count = max(3, round(bin_count(len(residuals)) ** (1 / len(columns))) + len(columns) - 1)
    labels = sum(bins(column, count) * count**k for k, column in enumerate(columns))
    assert isinstance(labels, np.ndarray)
    left = residuals - bin_means(residuals, labels)[labels]
    freedom = len(residuals) - np.count_nonzero(np.bincount(labels))
    return max(0.0, float(1 - left @ left / freedom / residuals.var(ddof=1)))


def spread_ratio(residuals: Floats, column: Floats) -> float:
    """The typical error where it is largest, over where it is smallest, in fifths of a lag."""
    labels = bins(column, 5)
    spreads = bin_means(np.abs(residuals - bin_means(residuals, labels)[labels]), labels)
    spreads = spreads[spreads > 0]
    return float(spreads.max() / spreads.min()) if len(spreads) else np.nan
