"""A polynomial's terms, and their text form, which is parsed and never evaluated."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import comb
from typing import TypeAlias

from lagspace.runtime.arguments import MAX_POINTS, MAX_TERMS, whole
from lagspace.runtime.types import Floats, Lag
from lagspace.series.lags import depth, term_name

#: A product of lags, with a lag repeated for each power.
Term: TypeAlias = tuple[Lag, ...]

MAX_DEGREE = 20
FACTOR = re.compile(
    r"(?:[xX](?P<lag>\d{1,9})|(?P<driver>[^\[\]]+?)\s*\[(?P<back>\d{1,9})\])"
    r"(?:\s*\^\s*(?P<power>\d{1,9}))?"
)


def parse_terms(text: str) -> tuple[Term, ...]:
    """The terms of text such as "x1^2 + x1*x2 + rain[3]"."""
    whole("the number of terms", text.count("+") + 1, most=MAX_TERMS)
    pieces = text.replace("**", "^").replace("²", "^2").replace("³", "^3").split("+")
    # Every model has an intercept, so a "1" adds nothing.
    return tuple(dict.fromkeys(_parse_term(piece) for piece in pieces if piece.strip() != "1"))


def all_terms(lags: Sequence[Lag], degree: int) -> tuple[Term, ...]:
    """Every product of the lags up to `degree`, lowest degree first."""
    degree = whole("degree", degree, most=MAX_DEGREE)
    whole("the number of terms", comb(len(lags) + degree, degree) - 1, least=0, most=MAX_TERMS)
    return tuple(
        term for size in range(1, degree + 1) for term in combinations_with_replacement(lags, size)
    )


def term_text(term: Term) -> str:
    """A term as `parse_terms` reads it."""
    powers = Counter(term).items()
    return "*".join(term_name(lag) + (f"^{power}" if power > 1 else "") for lag, power in powers)


def formula(terms: Sequence[Term], coefficients: Floats, intercept: float | None = None) -> str:
    """A weighted sum of terms, as text."""
    parts = [] if intercept is None else [f"{intercept:.4g}"]
    parts += [f"{c:.4g} {term_text(term)}" for c, term in zip(coefficients, terms, strict=True)]
    return " + ".join(parts).replace("+ -", "- ")


def lag_order(lag: Lag) -> tuple[str, int]:
    """A sort key that puts the series' own lags first."""
    return lag[0] if isinstance(lag, tuple) else "", depth(lag)


def _parse_term(text: str) -> Term:
    factors: list[Lag] = []
    for piece in text.split("*"):
        found = FACTOR.fullmatch(piece.strip())
        if found is None:
            raise ValueError(
                f"Can't read {piece.strip()[:40]!r} in the polynomial. Write terms without "
                "coefficients, joined by +, such as 'x1^2 + x1*x2 + rain[3]'."
            )
        power = whole("a power", int(found["power"] or 1), most=MAX_DEGREE)
        if found["driver"]:
            factors += [(found["driver"], int(found["back"]))] * power
        else:
            factors += [whole("a lag", int(found["lag"]), most=MAX_POINTS)] * power
        whole("a term's degree", len(factors), most=MAX_DEGREE)
    return tuple(sorted(factors, key=lag_order))
