"""The one lag type, and lags as users write them and as results name them."""

import re
from collections.abc import Collection, Iterable, Sequence, Sized
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from lagspace.runtime.arguments import MAX_LAGS, MAX_POINTS, check_integer
from lagspace.runtime.types import LagLike, Lags

#: The library's own channels. The prefix keeps them apart from any driver, and sorts them first.
OWN = "\0"
SERIES, FITTED, RESIDUAL = OWN + "x", OWN + "f", OWN + "r"
WRITTEN = re.compile(r"([xfr])(\d{0,9})|(.+?)\s*\[(\d{1,9})\]", re.DOTALL)


class Lag(NamedTuple):
    """A channel, so many samples back."""

    channel: str
    steps: int

    @classmethod
    def of(cls, lag: LagLike) -> "Lag":
        """From the form that users give."""
        return cls(str(lag[0]), lag[1]) if isinstance(lag, tuple | list) else cls(SERIES, lag)

    @classmethod
    def parse(cls, text: str) -> "Lag | None":
        """From the form that it has in a formula, if the text is one."""
        if (found := WRITTEN.fullmatch(text)) is None:
            return None
        return cls(OWN + found[1] if found[1] else found[3], int(found[2] or found[4] or 0))

    @property
    def is_driver(self) -> bool:
        """Whether the user named its channel."""
        return not self.channel.startswith(OWN)

    @property
    def public(self) -> LagLike:
        """As users give and get it: 3, or ("rain", 2)."""
        return (self.channel, self.steps) if self.is_driver else self.steps

    @property
    def label(self) -> str:
        """As it heads a row: 3, or rain[2]."""
        return str(self if self.is_driver else self.steps)

    def __str__(self) -> str:
        """As it is written in a formula: x3, f, or rain[2]."""
        if self.is_driver:
            return f"{self.channel}[{self.steps}]"
        return f"{self.channel[1:]}{self.steps or ''}"


@lru_cache(typed=True)
def consecutive(count: int, delay: int = 1, channel: str = SERIES) -> tuple[Lag, ...]:
    """Lags delay, 2 delay, ..., count delay."""
    return tuple(Lag(channel, k * delay) for k in range(1, count + 1))


def parse_lags(
    lags: Lags, delay: int = 1, drivers: Collection[str] = (), *, name: str = "lags", least: int = 1
) -> tuple[Lag, ...]:
    """A number K as delay, 2 delay, ..., K delay; a sequence as it stands, in samples.

    Each plain number applies to the series and to every one of `drivers`; 0 only to drivers.
    """
    if isinstance(lags, str) or not isinstance(lags, Sized) or getattr(lags, "ndim", 1) == 0:
        count = check_integer(name, lags, least=least, most=MAX_LAGS)  # type: ignore[arg-type]
        check_integer("the deepest lag", count * delay, least=0, most=MAX_POINTS)
        return sum((consecutive(count, delay, channel) for channel in (SERIES, *drivers)), ())
    check_integer(f"the number of {name}", len(lags), least=least, most=MAX_LAGS)
    given = []
    for lag in map(Lag.of, lags):
        nearest = 0 if drivers or lag.is_driver else 1
        steps = check_integer(f"each of {name}", lag.steps, least=nearest, most=MAX_POINTS)
        given.append(Lag(lag.channel, steps))
    crossed = [Lag(driver, lag.steps) for driver in drivers for lag in given if not lag.is_driver]
    return tuple(lag for lag in dict.fromkeys([*given, *crossed]) if lag != (SERIES, 0))


def own_lags(lags: Lags, delay: int = 1, *, name: str = "lags") -> tuple[Lag, ...]:
    """As `parse_lags`, for the calls that take no drivers."""
    parsed = parse_lags(lags, delay, name=name)
    if any(channel != SERIES for channel, _ in parsed):
        raise ValueError(f"{name} must be lags of x itself; this call takes no drivers.")
    return parsed


def reach(lags: Iterable[Lag]) -> int:
    """How far back the deepest of the lags reaches."""
    return max([lag.steps for lag in lags], default=0)


def most_recent(lags: Sequence[Lag], count: int) -> list[int]:
    """The positions of the `count` shallowest lags, ascending."""
    return sorted(sorted(range(len(lags)), key=lambda k: lags[k].steps)[:count])


def lags_argument(lags: Sequence[Lag]) -> str:
    """Lags as a model's first argument: 3, or [1, 5]."""
    return str(len(lags) if tuple(lags) == consecutive(len(lags)) else [lag.public for lag in lags])


def describe_lags(lags: Iterable[LagLike]) -> str:
    """Lags in words: "lags 1-3 and 7", "lag 2 of rain"."""
    phrases = []
    for channel, members in groupby(sorted(map(Lag.of, lags)), lambda lag: lag.channel):
        steps = [lag.steps for lag in members]
        parts: list[str] = []
        for _, group in groupby(enumerate(steps), lambda pair: pair[1] - pair[0]):
            run = [str(lag) for _, lag in group]
            parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
        owner = "" if channel == SERIES else f" of {channel}"
        phrases.append(f"{'lag' if len(steps) == 1 else 'lags'} {join_words(parts)}{owner}")
    return ", and ".join(phrases) or "no lag"


def join_words(words: Sequence[str]) -> str:
    """Words as a list in a sentence: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
