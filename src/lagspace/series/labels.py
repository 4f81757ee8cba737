"""The labels of a Python series as numbers or dates, however they are stored or spelled."""

import re
from typing import Any

import pandas as pd

from lagspace.series.dates import DATE, parse_dates, unpack


def as_times(index: pd.Index) -> Any:
    """Labels that spell dates as dates, and any others as they are."""
    if isinstance(index, pd.MultiIndex):
        return _from_parts(index)
    if isinstance(index, pd.IntervalIndex):
        return as_times(index.left.rename(index.name))
    if isinstance(index.dtype, pd.ArrowDtype) and index.dtype.kind in "mM":
        return pd.Index(index.tolist(), name=index.name).map(
            pd.Timestamp if index.dtype.kind == "M" else pd.Timedelta
        )
    if isinstance(index, pd.RangeIndex | pd.PeriodIndex) or index.dtype.kind in "mM" or index.empty:
        return index
    if index.dtype.kind in "iuf":
        return unpack(index)
    if re.fullmatch(r"[12]\d{3,13}", first := str(index[0]).strip()):  # years or packed dates
        numbers = pd.Index(pd.to_numeric(index.to_numpy(object), errors="coerce"), name=index.name)
        return index if numbers.hasnans else unpack(numbers)
    if not DATE.fullmatch(first):
        return index
    try:
        dates = pd.Index(parse_dates(pd.Series(index.astype(str)), None), name=index.name)
    except ValueError as error:
        cause = str(error).split(";")[0]
        raise ValueError(f"{cause}; convert the index with pandas.to_datetime.") from None
    return index if dates.hasnans else dates


def _from_parts(index: pd.MultiIndex) -> Any:
    """The dates that grouping by year and month, and perhaps by day and hour, leaves as levels."""
    if not 2 <= index.nlevels <= 4 or any(level.dtype.kind != "i" for level in index.levels):
        return index
    if [*index.levels[1]] != [*range(1, 13)] or any(len(k) < 24 for k in index.levels[2:]):
        return index
    digits = index.to_frame().to_numpy() @ [100**k for k in reversed(range(index.nlevels))]
    dates = unpack(pd.Index(digits))
    return dates if dates.dtype.kind == "M" else index
