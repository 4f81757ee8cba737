import numpy as np
from numpy.typing import NDArray

from lagspace.runtime.types import Floats, Integers, Ranks

def sum_in_windows(
    weights: Floats, order: Ranks, low: Ranks, scratch: Floats, sums: Floats
) -> None: ...
def sum_in_cells(
    weights: Floats,
    bands: NDArray[np.uint8],
    pairs: Integers,
    side: int,
    scratch: Floats,
    sums: Floats,
) -> None: ...
