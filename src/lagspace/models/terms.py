"""A polynomial's terms, and their text form, which is parsed and never evaluated."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import comb
from typing import TypeAlias

from lagspace.runtime.arguments import MAX_POINTS, MAX_TERMS, check_integer
from lagspace.runtime.types import Floats
from lagspace.series.lags import SERIES, Lag

#: A product of lags, with a lag repeated for each power.
Term: TypeAlias = tuple[Lag, ...]

MAX_DEGREE = 20
POWER = re.compile(r"(.*?)(?:\s*\^\s*(\d{1,9}))?$", re.DOTALL)


def parse_terms(text: str) -> tuple[Term, ...]:
    """The terms of text such as "x1^2 + x1*x2 + rain[3]"."""
    check_integer("the number of terms", text.count("+") + 1, most=MAX_TERMS)
    pieces = text.replace("**", "^").replace("²", "^2").replace("³", "^3").split("+")
    # Every model has an intercept, so a "1" adds nothing.
    return tuple(dict.fromkeys(_parse_term(piece) for piece in pieces if piece.strip() != "1"))


def all_terms(lags: Sequence[Lag], degree: int) -> tuple[Term, ...]:
    """Every product of the lags up to `degree`, lowest degree first."""
    degree = check_integer("degree", degree, most=MAX_DEGREE)
    check_integer(
        "the number of terms", comb(len(lags) + degree, degree) - 1, least=0, most=MAX_TERMS
    )
    return tuple(
        term for size in range(1, degree + 1) for term in combinations_with_replacement(lags, size)
    )


def term_text(term: Term) -> str:
    """A term as `parse_terms` reads it."""
    powers = Counter(term).items()
    return "*".join(str(lag) + (f"^{power}" if power > 1 else "") for lag, power in powers)


def formula(terms: Sequence[Term], coefficients: Floats, intercept: float | None = None) -> str:
    """A weighted sum of terms, as text."""
    parts = [] if intercept is None else [f"{intercept:.4g}"]
    parts += [f"{c:.4g} {term_text(term)}" for c, term in zip(coefficients, terms, strict=True)]
    return " + ".join(parts).replace("+ -", "- ")


def _parse_term(text: str) -> Term:
    factors: list[Lag] = []
    for piece in text.split("*"):
        base, power = POWER.findall(piece.strip())[0]
        lag = Lag.parse(base if base.endswith("]") else base.lower())
        if lag is None or not (lag.is_driver or (lag.channel == SERIES and lag.steps)):
            raise ValueError(
                f"Can't read {piece.strip()[:40]!r} in the polynomial. Write terms without "
                "coefficients, joined by +, such as 'x1^2 + x1*x2 + rain[3]'."
            )
        check_integer("a lag", lag.steps, least=0, most=MAX_POINTS)
        factors += [lag] * check_integer("a power", int(power or 1), most=MAX_DEGREE)
        check_integer("a term's degree", len(factors), most=MAX_DEGREE)
    return tuple(sorted(factors))
