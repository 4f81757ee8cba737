from lagspace.runtime.types import Floats, Integers, Ranks

def iterate(
    series: Floats,
    drivers: Floats,
    times: Integers,
    shocks: Floats,
    weights: Floats,
    factors: Ranks,
    values: Floats,
    floor: float,
) -> None: ...
