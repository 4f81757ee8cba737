from lagspace.runtime.types import Booleans, Floats

TILE_ROWS: int

def gaussian(
    tiles: Floats,
    first_tile: int,
    queries: Floats,
    theiler: float,
    sharpness: Floats,
    wanted: Booleans,
    sums: Floats,
    nearest: Floats,
    found: Floats,
) -> None: ...
def epanechnikov(
    tiles: Floats, queries: Floats, theiler: float, sharpness: Floats, sums: Floats, found: Floats
) -> None: ...
