from lagspace.runtime.types import Floats, Ranks

def moments(
    bins: Ranks, lags: Floats, cuts: Floats, weights: Floats, partners: Floats, powers: int
) -> Floats: ...
def exchanges(
    along: Floats,
    freed: Floats,
    norms: Floats,
    unfixed: Floats,
    overlaps: Floats,
    lost: Floats,
    discounts: Floats,
    rss: float,
    floor: float,
    new: float,
) -> tuple[Floats, Ranks]: ...
