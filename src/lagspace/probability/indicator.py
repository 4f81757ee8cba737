"""The general indicator, its columns, and the paper's indicators by name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lagspace.neighbors.columns import Column, Variable
from lagspace.probability.plan import Events, Plan, indicator_values
from lagspace.results.result import undecided
from lagspace.runtime.arguments import MAX_LAGS, positive, whole
from lagspace.runtime.types import Counts, Floats, Integers, SeriesLike, Workers
from lagspace.series.recording import Recording, at, read
from lagspace.series.scale import is_exact, require_variation
from lagspace.series.values import fill_gaps

COLUMN = re.compile(r"f|[xr]([1-9]\d{0,8})?")
EXACT_FIT = "The fit is exact: the residuals are constant but for round-off"


class Condition(NamedTuple):
    """Closeness in x, f or r at some lag, within mu standard deviations."""

    source: str
    lag: int
    mu: float


@dataclass(frozen=True)
class Indicator:
    """What `extra` tells of `target` beyond `given`: 1 - P(A | B) / P(A | B, C).

    A, B and C say that two times are close in the target, the given and the extra columns.
    The indicator is near 0 when the extra columns add nothing, and rises towards 1.

    Parameters
    ----------
    target : str
        A column: ``"x"`` (the series), ``"f"`` (the prediction), ``"r"`` (the residual), or
        ``"xk"`` or ``"rk"`` for lag k.
    given, extra : str or sequence of str
        More such columns.
    mu : float or mapping, optional
        Radii in standard deviations, for all the columns or by name. Other columns take the
        `mu` of the call.

    Examples
    --------
    Equation 13 of Manuca & Savit:

    >>> import lagspace as ls
    >>> x = ls.datasets.henon_sum(2000, rng=0)
    >>> xi_prime = ls.Indicator("x", given=["f", "x1"], extra=["x2"], mu={"x1": 0.2})
    >>> xi_prime(x, ls.AR(6).fit(x).predict(x)) > 0.02
    True
    """

    target: str
    given: Sequence[str] = ()
    extra: Sequence[str] = ()
    mu: float | Mapping[str, float] | None = None

    def __post_init__(self) -> None:
        for role in "given", "extra":
            names = getattr(self, role)
            object.__setattr__(
                self, role, (names,) if isinstance(names, str) else tuple(names or ())
            )
        names = [self.target, *self.given, *self.extra]
        for name in names:
            if not (isinstance(name, str) and COLUMN.fullmatch(name)):
                raise ValueError(f"There is no column {name!r}; use x, f, r, x1, x2, r1 and so on.")
        if not self.extra:
            raise ValueError("extra must name at least one column, such as extra=['x1'].")
        if unused := set(self.mu if isinstance(self.mu, Mapping) else ()) - set(names):
            raise ValueError(f"mu names {sorted(unused)}, which the indicator doesn't use.")
        self.events(1)

    def events(self, mu: float) -> Events[Condition]:
        """A, B and C, with `mu` for the columns that have none of their own."""

        def condition(name: str) -> Condition:
            own = self.mu.get(name) if isinstance(self.mu, Mapping) else self.mu
            return Condition(
                name[0], int(name[1:] or 0), positive("mu", mu if own is None else own)
            )

        return (
            [condition(self.target)],
            [*map(condition, self.given)],
            [*map(condition, self.extra)],
        )

    def __call__(
        self,
        x: SeriesLike,
        fitted: SeriesLike = None,
        *,
        mu: float = 0.4,
        theiler: int = 0,
        workers: Workers = 1,
    ) -> float:
        """The indicator's value. ``fitted[t]`` predicts ``x[t]``; only f and r need it."""
        return measure({"the indicator": self}, x, fitted, mu, theiler, workers).values[
            "the indicator"
        ]


def named(name: str, lags: Sequence[int] = (), delay: int = 1) -> Indicator:
    """One of the paper's indicators. `lags` are those that "omitted" adds."""
    found = re.fullmatch(r"phi|omitted|(xi|rho|delta|residual_delta)([1-9]\d{0,8})", str(name))
    if found is None:
        raise ValueError(
            f"There is no statistic {name!r}. Use 'phi', 'omitted', or 'xi', 'rho', 'delta' or "
            "'residual_delta' followed by a lag, such as 'rho2'."
        )
    if name == "phi":  # equation 2
        return Indicator("x", extra=["f"])
    if name == "omitted":  # equation 3
        return Indicator("x", given=["f"], extra=[f"x{lag}" for lag in lags])
    kind, lag = found[1], int(found[2])
    if kind == "xi":  # equation 4
        return Indicator("x", given=["f"], extra=[f"x{lag}"])
    if kind == "rho":  # equation 5
        return Indicator("r", extra=[f"x{lag}"])
    whole(f"the number of lags in {name}", lag // delay, least=0, most=MAX_LAGS)
    return savit_green("x" if kind == "delta" else "r", [*range(delay, lag, delay), lag])


def savit_green(source: str, lags: Sequence[int]) -> Indicator:
    """δ: what the last of the lags adds to the earlier ones."""
    columns = [f"{source}{lag}" for lag in lags]
    return Indicator(source, given=columns[:-1], extra=columns[-1:])


class Sample:
    """A batch of series and predictions, (batch, time), as columns for the counter.

    Lags of x are read from `past`, for the nulls that hold them fixed.
    """

    def __init__(
        self, x: Floats, fitted: Floats, rows: Integers, past: Floats | None = None
    ) -> None:
        self.x, self.fitted, self.rows, self.past = x, fitted, rows, past
        self._variables: dict[str, tuple[Variable, Floats]] = {}
        self._columns: dict[tuple[str, float], Column] = {}

    def column(self, condition: Condition) -> Column:
        """The counter's column for a condition. Lags share their series' sort and scale."""
        source, lag, mu = condition
        if source == "x" and lag and self.past is not None:
            source = "past"
        if source not in self._variables:
            given = {"x": self.x, "f": self.fitted, "past": self.past}.get(source)
            values = self.x - self.fitted if given is None else given
            scale = at(values, self.rows).std(axis=-1)
            self._variables[source] = Variable(fill_gaps(values)), scale
        if (source, mu) not in self._columns:
            variable, scale = self._variables[source]
            self._columns[source, mu] = variable.within(mu * scale)
        return self._columns[source, mu].lagged(lag)


def usable_rows(
    conditions: Iterable[Condition], recording: Recording, fitted: Floats, theiler: int
) -> Integers:
    """The times at which every condition can be read. Constant columns are refused."""
    wanted = {(source, lag) for source, lag, _ in conditions}
    needed = [_shifted(fitted, lag) for source, lag in wanted if source != "x"]
    # Counting a model's start-up as a lag lets a "too short" error give the true length.
    start = int(np.argmax(~np.isnan(fitted))) if needed and len(fitted) else 0
    start = min(start, int(recording.history[start])) if start else 0
    lags = [lag + (start if source != "x" else 0) for source, lag in wanted]
    rows = recording.rows(lags, *needed, least=3, theiler=theiler)
    require_variation(recording.values[rows], "x")
    if ("f", 0) in wanted:
        require_variation(fitted[rows], "The prediction f")
    return rows


class Measured(NamedTuple):
    values: dict[str, float]
    #: For each indicator, its four counts.
    counts: Counts
    rows: int


def measure(
    indicators: Mapping[str, Indicator],
    x: SeriesLike,
    fitted: SeriesLike,
    mu: float,
    theiler: int,
    workers: Workers,
) -> Measured:
    """Indicators of a user's series, all on the same rows, with one warning for any NaN."""
    theiler = whole("theiler", theiler, least=0)
    events = [indicator.events(mu) for indicator in indicators.values()]
    plan, recording = Plan(events), read(x)
    if fitted is None and any(source != "x" for source, _, _ in plan.conditions):
        raise ValueError("The columns f and r need fitted, the model's predictions of x.")
    predictions = recording.values if fitted is None else recording.align(fitted, "fitted")
    predictions = predictions.reshape(recording.values.shape)
    rows = usable_rows(plan.conditions, recording, predictions, theiler)
    sample = Sample(recording.values, predictions, rows)
    counts = plan.count(sample.column, rows, theiler, recording.clock, workers)[0]
    values = indicator_values(counts)

    reasons = []
    if np.isnan(values).any():
        reasons.append("No pair is close in all the columns; use a larger mu or fewer lags")
    residual = [any(c.source == "r" for part in each for c in part) for each in events]
    if any(residual) and is_exact((recording.values - predictions)[rows], recording.values[rows]):
        values[residual] = np.nan
        reasons.append(EXACT_FIT)
    if reasons:
        names = [name for name, value in zip(indicators, values, strict=True) if np.isnan(value)]
        undecided(f"NaN for {', '.join(names)}. {'. '.join(reasons)}.")
    return Measured(dict(zip(indicators, values.tolist(), strict=True)), counts, len(rows))


def _shifted(values: Floats, lag: int) -> Floats:
    lag = min(lag, len(values))
    return np.concatenate([np.full(lag, np.nan), values[: len(values) - lag]])
