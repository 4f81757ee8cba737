"""Terms as text, which is parsed and never evaluated."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from lagspace.models.scales import PLAIN, SCALES, Scale
from lagspace.models.terms import MAX_DEGREE, MINUS, Factor, Term, product
from lagspace.runtime.arguments import MAX_POINTS, MAX_TERMS, check_integer
from lagspace.runtime.types import Floats
from lagspace.series.lags import SERIES, Lag

LONGEST_FACTOR = 300
SPELLINGS = {"**": "^", "²": "^2", "³": "^3", "≤": "<=", "≥": ">=", "−": "-"}
NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?"
#: A plus that joins terms, unlike those in (x1+3) and (x1>1e+9).
PLUS = re.compile(rf"\+(?!\s*{NUMBER}\s*\))")
HEAD = re.compile(r"\s*(?:x|(log|sqrt)\(x\))\s*[=~]", re.IGNORECASE)
POWER = re.compile(r"(.*?)(?:\s*\^\s*(\d{1,9}))?$", re.DOTALL)
BRACKETED = re.compile(rf"\((.*?[\d\])])\s*(<=?|>=?|-|\+)\s*([+-]?\s*{NUMBER})\s*\)", re.DOTALL)
#: A driver's name goes in backticks if it has any of these, which are hidden while text is split.
SPECIAL = "+*=~" + "".join(SPELLINGS)[2:]
HIDDEN = "".join(chr(0xF000 + k) for k in range(len(SPECIAL)))
HIDE, REVEAL = str.maketrans(SPECIAL, HIDDEN), str.maketrans(HIDDEN, SPECIAL)
QUOTED = re.compile(r"`([^`]+)`")
SCALED = re.compile(r"(log|sqrt)\(\s*(x\d+)\s*\)")


def parse_terms(text: str) -> tuple[tuple[Term, ...], Scale]:
    """The terms of text such as "x1^2 + (x2>3.1)*x1 + rain[3]", and the scale that they are on."""
    text = QUOTED.sub(lambda name: name[1].translate(HIDE), text)
    for spelling, plain in SPELLINGS.items():
        text = text.replace(spelling, plain)
    head = HEAD.match(text)
    pieces = PLUS.split(text[head.end() :] if head else text)
    check_integer("the number of terms", len(pieces), most=MAX_TERMS)
    scales = {(head[1] or "").lower()} if head else set()
    # Every model has an intercept, so a "1" adds nothing.
    terms = [_parse_term(piece, scales) for piece in pieces if piece.strip() != "1"]
    if len(scales) > 1:
        raise ValueError(
            "x and all its lags must be on one scale, as in 'log(x1) + log(x2)^2', which is a "
            "model of log(x). For anything else, use a Function."
        )
    return tuple(dict.fromkeys(terms)), SCALES[scales.pop() if scales else ""]


def term_text(term: Term, scale: Scale = PLAIN) -> str:
    """A term as `parse_terms` reads it."""
    powers = Counter(term).items()
    return "*".join(_factor_text(f, scale) + f"^{power}" * (power > 1) for f, power in powers)


def formula(
    names: Sequence[str], coefficients: Floats, intercept: float | None = None, digits: int = 4
) -> str:
    """A weighted sum of terms, as text."""
    parts = [] if intercept is None else [f"{intercept:.{digits}g}"]
    parts += [f"{c:.{digits}g} {name}" for c, name in zip(coefficients, names, strict=True)]
    return " + ".join(parts).replace("+ -", "- ")


def _factor_text(factor: Factor, scale: Scale) -> str:
    lag, relation, value = factor
    name = str(lag) if lag.is_driver else scale.written(str(lag))
    if not set(SPECIAL).isdisjoint(name):
        name = f"`{lag.channel}`[{lag.steps}]"
    if relation == MINUS and value <= 0:
        if not value:
            return name
        relation, value = "+", -value
    return f"({name}{relation}{str(float(value) + 0).removesuffix('.0')})"


def _parse_term(text: str, scales: set[str]) -> Term:
    factors: list[Factor] = []
    for piece in map(str.strip, text.split("*")):
        base, power = POWER.findall(piece)[0] if len(piece) <= LONGEST_FACTOR else ("", "")
        if (factor := _parse_factor(base, scales)) is None:
            raise ValueError(
                f"Can't read {piece[:40]!r} in the polynomial. Write terms without coefficients, "
                "joined by +, such as 'x1^2 + x1*x2 + (x2>3.1)*x1 + rain[3]'."
            )
        check_integer("a lag", factor.lag.steps, least=0, most=MAX_POINTS)
        factors += [factor] * check_integer("a power", int(power or 1), most=MAX_DEGREE)
        check_integer("a term's degree", len(factors), most=MAX_DEGREE)
    return product(factors)


def _parse_factor(text: str, scales: set[str]) -> Factor | None:
    """The factor, if the text is one. A lag of the series adds its scale to `scales`."""
    relation, value = MINUS, 0.0
    if found := BRACKETED.fullmatch(text):
        text, relation, value = found[1].strip(), found[2], float("".join(found[3].split()))
        if relation == "+":
            relation, value = MINUS, -value
    text = text if text.endswith("]") else text.lower()
    scaled = SCALED.fullmatch(text)
    lag = Lag.parse(scaled[2] if scaled else text.translate(REVEAL))
    if lag is None or not math.isfinite(value):
        return None
    if not lag.is_driver:
        scales.add(scaled[1] if scaled else "")
    is_past = lag.is_driver or (lag.channel == SERIES and lag.steps)
    return Factor(lag, relation, value) if is_past else None
