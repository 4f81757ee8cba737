"""The papers' indicators, each as the events A, B and C of 1 - P(A | B) / P(A | B, C)."""

import re
from collections.abc import Sequence

from lagspace.probability.plan import Events
from lagspace.runtime.arguments import MAX_LAGS, check_integer
from lagspace.series.lags import FITTED, RESIDUAL, SERIES, Lag, consecutive

X, F, R = Lag(SERIES, 0), Lag(FITTED, 0), Lag(RESIDUAL, 0)
#: Equation 2 of Manuca & Savit.
PHI: Events[Lag] = [X], [], [F]


def omitted(lags: Sequence[Lag]) -> Events[Lag]:
    """Equation 3."""
    return [X], [F], lags


def xi(lag: Lag) -> Events[Lag]:
    """Equation 4."""
    return [X], [F], [lag]


def rho(lag: Lag) -> Events[Lag]:
    """Equation 5."""
    return [R], [], [lag]


def savit_green(lags: Sequence[Lag]) -> Events[Lag]:
    """δ: what the last of some lags of one channel adds to the others."""
    return [Lag(lags[0].channel, 0)], lags[:-1], lags[-1:]


def name_of(kind: str, lag: Lag) -> str:
    """An indicator at a lag, as `named` reads it: rho2, or rho_rain[2]."""
    return f"{kind}{'_' * lag.is_driver}{lag.label}"


def named(name: str, lags: Sequence[Lag], delay: int) -> Events[Lag]:
    """An indicator by its name. `lags` are those that "omitted" adds."""
    if name in ("phi", "omitted"):
        return PHI if name == "phi" else omitted(lags)
    found = re.fullmatch(r"(xi|rho|delta|residual_delta)([1-9]\d*)|(xi|rho)[_ ]?(.+\])", str(name))
    lag = found and Lag.parse(found[4] or f"x{found[2]}")
    if not (found and lag):
        raise ValueError(
            f"There is no statistic {name!r}. Use 'phi', 'omitted', or 'xi', 'rho', 'delta' or "
            "'residual_delta' followed by a lag, such as 'rho2' or 'rho_rain[2]'."
        )
    if (kind := found[1] or found[3]) in ("xi", "rho"):
        return xi(lag) if kind == "xi" else rho(lag)
    channel, before = SERIES if kind == "delta" else RESIDUAL, (lag.steps - 1) // delay
    check_integer(f"the number of lags in {name}", before + 1, most=MAX_LAGS)
    return savit_green([*consecutive(before, delay, channel), Lag(channel, lag.steps)])
