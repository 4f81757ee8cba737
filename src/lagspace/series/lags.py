"""Lags as users give them, and as results name them."""

from collections.abc import Collection, Iterable, Sequence, Sized
from itertools import groupby

from lagspace.runtime.arguments import MAX_LAGS, MAX_POINTS, whole
from lagspace.runtime.types import Lag, Lags


def parse_lags(
    lags: Lags, delay: int = 1, drivers: Collection[str] = (), *, name: str = "lags", least: int = 1
) -> tuple[Lag, ...]:
    """A number K as delay, 2 delay, ..., K delay; a sequence as it stands, in samples.

    Each plain number applies to the series and to every one of `drivers`; 0 only to drivers.
    """
    delay = whole("delay", delay, most=MAX_POINTS)
    if isinstance(lags, str) or not isinstance(lags, Sized) or getattr(lags, "ndim", 1) == 0:
        count = whole(name, lags, least=least, most=MAX_LAGS)  # type: ignore[arg-type]
        lags = range(delay, (count + 1) * delay, delay)
    whole(f"the number of {name}", len(lags), least=least, most=MAX_LAGS)
    checked = [_checked(lag, f"each of {name}", least=0 if drivers else 1) for lag in lags]
    crossed = [(driver, lag) for driver in drivers for lag in checked if isinstance(lag, int)]
    return tuple(dict.fromkeys([*filter(None, checked), *crossed]))


def _checked(lag: Lag, name: str, least: int) -> Lag:
    if isinstance(lag, tuple):
        return str(lag[0]), whole(name, lag[1], least=0, most=MAX_POINTS)
    return whole(name, lag, least=least, most=MAX_POINTS)


def own_lags(lags: Lags, delay: int = 1, *, name: str = "lags") -> list[int]:
    """As `parse_lags`, for the calls that take no drivers."""
    parsed = parse_lags(lags, delay, name=name)
    if any(isinstance(lag, tuple) for lag in parsed):
        raise ValueError(f"{name} must be lags of x itself; this call takes no drivers.")
    return [depth(lag) for lag in parsed]


def depth(lag: Lag) -> int:
    """How many samples back a lag reaches."""
    return lag[1] if isinstance(lag, tuple) else lag


def reach(lags: Iterable[Lag]) -> int:
    """How far back the deepest of the lags reaches."""
    return max(map(depth, lags), default=0)


def term_name(lag: Lag) -> str:
    """A lag as it is written in a formula: x3, or rain[2]."""
    return f"{lag[0]}[{lag[1]}]" if isinstance(lag, tuple) else f"x{lag}"


def lag_label(lag: Lag) -> str:
    """A lag as it heads a row: 3, or rain[2]."""
    return term_name(lag) if isinstance(lag, tuple) else str(lag)


def lags_argument(lags: Sequence[Lag]) -> str:
    """Lags as a model's first argument: 3, or [1, 5]."""
    return str(len(lags) if list(lags) == list(range(1, len(lags) + 1)) else list(lags))


def describe_lags(lags: Sequence[Lag]) -> str:
    """Lags in words: "lags 1-3 and 7", "lag 2 of rain"."""
    phrases = []
    for driver in dict.fromkeys(_driver(lag) for lag in lags):
        depths = sorted(depth(lag) for lag in lags if _driver(lag) == driver)
        parts: list[str] = []
        for _, group in groupby(enumerate(depths), lambda pair: pair[1] - pair[0]):
            run = [str(lag) for _, lag in group]
            parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
        owner = "" if driver is None else f" of {driver}"
        phrases.append(f"{'lag' if len(depths) == 1 else 'lags'} {join_words(parts)}{owner}")
    return ", and ".join(phrases) or "no lag"


def join_words(words: Sequence[str]) -> str:
    """Words as a list in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _driver(lag: Lag) -> str | None:
    return lag[0] if isinstance(lag, tuple) else None
