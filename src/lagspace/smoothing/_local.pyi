from lagspace.runtime.types import Floats, Integers

def scratch_size(count: int, dim: int) -> int: ...
def fit(
    points: Floats,
    futures: Floats,
    queries: Floats,
    neighbors: Integers,
    width: float,
    noise: float,
    scratch: Floats,
    forecasts: Floats,
) -> None: ...
