from lagspace.runtime.types import Floats, Integers

def run(
    values: Floats,
    columns: Floats,
    turns: Floats,
    priors: Floats,
    shocks: Floats,
    decays: Floats,
    noises: Floats,
    origins: Integers,
    scratch: Floats,
    states: Floats,
    sums: Floats,
) -> None: ...
