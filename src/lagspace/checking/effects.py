"""How large a fault is, from the residuals in bins of a lag."""

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.series.bins import bin_count, bin_means, bins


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
