from lagspace.runtime.types import Counts, Ranks

def arranged_size(points: int, leaves: int) -> int: ...
def arrange(
    order: Ranks, windows: Ranks, lag: int, slots: Ranks, starts: Ranks, storage: Ranks
) -> None: ...
def count_leaves(
    arranged: list[Ranks],
    subsets: Ranks,
    starts: Ranks,
    ranks: int,
    first_leaf: int,
    stop_leaf: int,
    counts: Counts,
) -> None: ...
