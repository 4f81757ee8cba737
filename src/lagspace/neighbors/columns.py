"""Columns in the form that the counter takes: sorted once, then given radii and lags."""

from typing import NamedTuple

import numpy as np

from lagspace.neighbors._columns import find_windows, pack, unpack
from lagspace.runtime.instructions import fastest
from lagspace.runtime.types import Floats, Ranks


class Column(NamedTuple):
    """A batch of sorted variables with their radii, read `lag` samples before each row."""

    values: Floats
    order: Ranks
    radius: Floats
    #: (batch, 2, time): the interval of ranks that is close to each rank.
    windows: Ranks
    lag: int = 0

    def lagged(self, lag: int) -> "Column":
        """The same variable at another lag, which shares its sort and its windows."""
        return Column(self.values, self.order, self.radius, self.windows, lag)

    def tables(self, which: slice) -> "Column":
        """Some members of the batch. What they all share stays."""
        arrays = self.values, self.order, self.radius, self.windows
        return Column._make(
            [*(each if len(each) == 1 else each[which] for each in arrays), self.lag]
        )

    def split(self) -> list["Column"]:
        """Each member of the batch as a column of its own."""
        arrays = self.values, self.order, self.radius, self.windows
        return list(map(Column, *[array[:, np.newaxis] for array in arrays]))


class Variable:
    """Finite values, (time,) or (batch, time), sorted once for any number of radii.

    Gaps must be filled first, with any finite number: no row reads them.
    """

    def __init__(self, values: Floats) -> None:
        self.values = np.ascontiguousarray(values).reshape(-1, values.shape[-1])
        self.ascending = np.empty(self.values.shape)
        self.order = np.empty(self.values.shape, np.intc)
        fastest(pack)(self.values, self.ascending)
        self.ascending.sort()
        if not fastest(unpack)(self.values, self.ascending, self.order):
            for ascending, order in zip(self.ascending, self.order, strict=True):
                mended = ascending.argsort(kind="stable")  # linear on nearly sorted values
                ascending[:], order[:] = ascending[mended], order[mended]

    def within(self, radius: float | list[float] | Floats) -> Column:
        """The column in which close means within `radius`: one radius, or one for each table."""
        radii = np.array(radius, float, ndmin=1)
        batch, length = self.values.shape
        windows = np.empty((max(batch, len(radii)), 2, length), np.intc)
        fastest(find_windows)(self.ascending, radii, windows)
        return Column(self.values, self.order, radii, windows)
