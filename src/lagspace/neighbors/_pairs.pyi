from collections.abc import Sequence

from lagspace.neighbors.columns import Column
from lagspace.runtime.types import Counts, Ranks

def arrange(columns: Sequence[Column], slots: Ranks, starts: Ranks) -> list[Ranks]: ...
def count_leaves(
    arranged: list[Ranks],
    subsets: list[int],
    starts: Ranks,
    ranks: int,
    first_leaf: int,
    stop_leaf: int,
    counts: Counts,
) -> None: ...
