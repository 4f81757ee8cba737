"""Type names used throughout."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.intp]
Ranks: TypeAlias = NDArray[np.intc]
Counts: TypeAlias = NDArray[np.int64]
Booleans: TypeAlias = NDArray[np.bool_]

#: A 1-D array-like, a pandas Series, or a list of either (separate trials).
SeriesLike: TypeAlias = Any
#: A lag as users give and get it: samples back in the series, or (driver's name, samples back).
LagLike: TypeAlias = int | tuple[str, int]
#: A number K, for lags 1..K, or the lags themselves.
Lags: TypeAlias = int | Sequence[LagLike]
Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None
#: A number of threads, -1 for all cores, or a map-like callable.
Workers: TypeAlias = int | Callable[..., Iterable[Any]]
