"""Checks of scalar arguments, and the library's stated limits."""

from collections.abc import Collection
from math import inf
from numbers import Real
from operator import index

MAX_LAGS = 1_000
MAX_TERMS = 2_000
MAX_RESAMPLES = 1_000_000
MAX_HORIZON = 10_000
#: Ranks are 32-bit, and anything longer needs tens of gigabytes.
MAX_POINTS = 200_000_000


def check_integer(name: str, value: int, *, least: int = 1, most: float = inf) -> int:
    """`value` as an int, or an error that names the argument and its range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    if value > most:
        raise ValueError(f"{name}={value:,} is past the limit; use at most {most:,}.")
    return index(value)


def check_positive(name: str, value: float, *, below: float = inf) -> float:
    """`value` as a float strictly between 0 and `below`."""
    if not isinstance(value, float) and not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 < value < below:
        bounds = "a finite number above 0" if below == inf else f"between 0 and {below:g}"
        raise ValueError(f"{name} must be {bounds}, not {value}.")
    return float(value)


def check_choice(name: str, value: str, choices: Collection[str]) -> str:
    """`value`, if it is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value
