from collections.abc import Sequence

from lagspace.neighbors.columns import Column
from lagspace.runtime.types import Counts, Ranks

def arrange(columns: Sequence[Column], slots: Ranks, starts: Ranks) -> tuple[Ranks, list[int]]: ...
def count_leaves(
    arranged: Ranks,
    batches: list[int],
    subsets: list[int],
    starts: Ranks,
    ranks: int,
    first_leaf: int,
    stop_leaf: int,
    counts: Counts,
) -> None: ...
