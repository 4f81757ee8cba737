"""The definitions, written out over every pair, to test the fast code against."""

import numpy as np


def close(column, radius):
    column = np.asarray(column, float)
    return np.abs(column[:, None] - column) <= radius


def count(points, radius, theiler=0, times=None):
    columns = np.atleast_2d(np.asarray(points, float).T)
    times = np.arange(len(points)) if times is None else times
    pairs = times[:, None] - times > theiler
    for column, each in zip(columns, np.broadcast_to(radius, len(columns)), strict=True):
        pairs &= close(column, each)
    return int(pairs.sum())


def indicator(a, b, c):
    """1 - P(A|B) / P(A|B,C), from a closeness matrix and two lists of them."""
    given = np.logical_and.reduce([np.tri(len(a), k=-1, dtype=bool), *b])
    both = np.logical_and.reduce([given, *c])
    return 1 - a[given].mean() / a[both].mean()
