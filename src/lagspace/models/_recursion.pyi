from lagspace.runtime.types import Floats, Integers, Ranks

def iterate(
    series: Floats,
    rows: Integers,
    shocks: Floats,
    intercept: float,
    coefficients: Floats,
    factors: Ranks,
) -> None: ...
