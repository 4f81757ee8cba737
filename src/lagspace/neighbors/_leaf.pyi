from collections.abc import Sequence

from lagspace.neighbors.columns import Column
from lagspace.runtime.types import Counts, Integers

def count_leaf(
    columns: Sequence[Column], subsets: list[int], n_subsets: int, times: Integers, length: int
) -> Counts: ...
