from lagspace.runtime.types import Floats, Integers

def grow(points: Floats) -> tuple[Floats, Integers, Integers, Floats]: ...
def find(
    arrays: tuple[Floats, Integers, Integers, Floats],
    queries: Floats,
    times: Floats,
    clock: Floats,
    theiler: float,
    slack: float,
    squares: Floats,
    positions: Integers,
) -> None: ...
