from lagspace.runtime.types import Floats, Ranks

def pack(values: Floats, keys: Floats) -> None: ...
def unpack(values: Floats, keys: Floats, order: Ranks) -> bool: ...
def find_windows(ascending: Floats, radius: Floats, windows: Ranks) -> None: ...
def route(
    points: Floats,
    column: Ranks,
    split: Floats,
    lesser: Ranks,
    depth: int,
    cell: Ranks,
    place: Ranks,
    sizes: Ranks,
) -> None: ...
