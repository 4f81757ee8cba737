"""The one indicator formula, 1 - P(A|B) / P(A|B,C), for many indicators in one pass."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from lagspace.neighbors.columns import Column
from lagspace.neighbors.pairs import count_close
from lagspace.runtime.types import Counts, Floats, Integers, Workers

Name = TypeVar("Name", bound=Hashable)
#: The conditions that make up A, B and C.
Events: TypeAlias = tuple[Sequence[Name], Sequence[Name], Sequence[Name]]

COUNT_NAMES = ["A,B", "B", "A,B,C", "B,C"]


class Plan(Generic[Name]):
    """The distinct conditions and counts behind some indicators."""

    def __init__(self, indicators: Iterable[Events[Name]]) -> None:
        conditions: dict[Name, int] = {}
        subsets: dict[frozenset[int], int] = {}

        def subset(*names: Name) -> int:
            members = frozenset(conditions.setdefault(name, len(conditions)) for name in names)
            return subsets.setdefault(members, len(subsets))

        self._wanted = np.array(
            [
                [subset(*a, *b), subset(*b), subset(*a, *b, *c), subset(*b, *c)]
                for a, b, c in indicators
            ]
        )
        self._subsets = [sorted(members) for members in subsets]
        self.conditions = list(conditions)

    def count(
        self,
        column: Callable[[Name], Column],
        times: Integers,
        theiler: int = 0,
        clock: Floats | None = None,
        workers: Workers = 1,
    ) -> Counts:
        """Counts, (batch, indicator, 4), in the order of COUNT_NAMES."""
        columns = [column(name) for name in self.conditions]
        counts = count_close(
            columns, self._subsets, times, theiler=theiler, clock=clock, workers=workers
        )
        return counts[:, self._wanted]


def indicator_values(counts: Counts) -> Floats:
    """1 - P(A|B) / P(A|B,C), or NaN where no pair is close in A, B and C."""
    ab, b, abc, bc = np.moveaxis(counts, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(abc > 0, 1 - (ab / b) / (abc / bc), np.nan)
