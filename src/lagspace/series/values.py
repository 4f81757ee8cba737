"""Whatever a user calls numbers, as float64 with NaN for a gap."""

import numpy as np

from lagspace.runtime.arguments import MAX_POINTS
from lagspace.runtime.types import Floats, Integers, SeriesLike


def as_floats(data: SeriesLike, name: str) -> Floats:
    """`data` as an array of any shape. It may share memory with `data`, so never write to it."""
    _refuse_huge(len(data) if isinstance(data, range | list | tuple) else 0, name)
    array = np.asarray(data)
    if array.dtype.kind == "O" and hasattr(data, "iloc"):
        array = data.to_numpy(object, na_value=np.nan)  # pandas' own NA is no float
    _refuse_huge(array.size, name)
    if array.dtype.kind not in "biufO":
        kind = {"c": "complex numbers", "M": "dates", "m": "durations"}.get(
            array.dtype.kind, "text"
        )
        raise TypeError(f"{name} must hold real numbers, not {kind}; convert it first.")
    try:
        values: Floats = array.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold real numbers: {error}.") from None
    if hasattr(data, "filled"):
        values = np.where(np.ma.getmaskarray(data), np.nan, values)
    return values


def _refuse_huge(size: int, name: str) -> None:
    if size > MAX_POINTS:
        raise ValueError(f"{name} has {size:,} values; the limit is {MAX_POINTS:,}.")


def refuse_infinite(values: Floats, name: str) -> None:
    """Infinity is neither a value nor a gap."""
    if np.count_nonzero(np.isinf(values)):
        raise ValueError(
            f"{name} is infinite at position {np.argwhere(np.isinf(values))[0, 0]}; "
            "set such values to NaN to treat them as gaps."
        )


def as_columns(data: SeriesLike, name: str) -> tuple[Floats, Integers]:
    """A table as (column, row) with its gaps filled, and the rows that have no gap."""
    table = as_floats(data, name)
    if table.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n,) or (n, m), not {table.shape}.")
    columns = table.T if table.ndim == 2 else table[np.newaxis]
    finite = np.isfinite(columns)
    if np.count_nonzero(finite) == finite.size:
        return columns, np.arange(len(table))
    refuse_infinite(table, name)
    return fill_gaps(columns), np.flatnonzero(finite.all(axis=0))


def fill_gaps(values: Floats) -> Floats:
    """`values` with zero for NaN, as sorting needs."""
    return np.where(np.isnan(values), 0.0, values)


def interpolated(values: Floats) -> Floats:
    """`values` with a straight line across each gap."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known]) if len(known) else values


def per_column(value: SeriesLike, count: int, name: str) -> list[float]:
    """One non-negative number for each of `count` columns, from one number or from `count`."""
    if isinstance(value, float) and value >= 0:
        return [value] * count
    given = as_floats(value, name)
    if given.shape not in ((), (1,), (count,)):
        raise ValueError(f"{name} must be one number, or {count} (one a column), not {given.size}.")
    numbers: list[float] = given.ravel().tolist()
    if not all(number >= 0 for number in numbers):
        raise ValueError(f"{name} must be zero or more, not {value}.")
    return numbers if len(numbers) == count else numbers * count
