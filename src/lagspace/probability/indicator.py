"""The general indicator, and its value on a user's series."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lagspace.neighbors.columns import Column, Variable
from lagspace.probability.events import F
from lagspace.probability.plan import Events, Plan, indicator_values
from lagspace.results.result import undecided
from lagspace.runtime.options import check_option, checks_options
from lagspace.runtime.types import Counts, Floats, Integers, SeriesLike, Workers
from lagspace.series.inputs import as_recording, channel
from lagspace.series.lags import FITTED, RESIDUAL, SERIES, Lag
from lagspace.series.recording import Recording, at
from lagspace.series.scale import is_exact, require_variation
from lagspace.series.values import fill_gaps

EXACT_FIT = "The fit is exact: the residuals are constant but for round-off"


class Condition(NamedTuple):
    """Closeness in a lag, within mu standard deviations."""

    lag: Lag
    mu: float

    @property
    def needs_model(self) -> bool:
        """Whether it reads the prediction or the residual."""
        return self.lag.channel in (FITTED, RESIDUAL)


def within(events: Events[Lag], mu: float) -> Events[Condition]:
    """The events with one radius for all their columns."""
    a, b, c = ([Condition(lag, mu) for lag in event] for event in events)
    return a, b, c


@dataclass(frozen=True)
class Indicator:
    """What `extra` tells of `target` beyond `given`: 1 - P(A | B) / P(A | B, C).

    A, B and C say that two times are close in the target, the given and the extra columns.
    The indicator is near 0 when the extra columns add nothing, and rises towards 1.

    Parameters
    ----------
    target : str
        A column: ``"x"`` (the series), ``"f"`` (the prediction), ``"r"`` (the residual),
        ``"xk"`` or ``"rk"`` for lag k, or ``"name[k]"`` for lag k of a driver.
    given, extra : str or sequence of str
        More such columns.
    mu : float or mapping, optional
        Radii in standard deviations, for all the columns or by name. Other columns take the
        `mu` of the call.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, section II.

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
            names = (names,) if isinstance(names, str) else tuple(names or ())
            object.__setattr__(self, role, names)
        self.events(1)
        if not self.extra:
            raise ValueError("extra must name at least one column, such as extra=['x1'].")
        named = set(self.mu if isinstance(self.mu, Mapping) else ())
        if unused := named - {self.target, *self.given, *self.extra}:
            raise ValueError(f"mu names {sorted(unused)}, which the indicator doesn't use.")

    def events(self, mu: float) -> Events[Condition]:
        """A, B and C, with `mu` for the columns that have none of their own."""

        def condition(name: str) -> Condition:
            if (lag := Lag.parse(str(name))) is None:
                raise ValueError(f"There is no column {name!r}; use x, f, r, x1, r1, rain[2] etc.")
            own = self.mu.get(name) if isinstance(self.mu, Mapping) else self.mu
            return Condition(lag, check_option("mu", mu if own is None else own))

        a, b, c = ([*map(condition, names)] for names in ([self.target], self.given, self.extra))
        return a, b, c

    @checks_options
    def __call__(
        self,
        x: SeriesLike,
        fitted: SeriesLike = None,
        *,
        exog: Any = None,
        mu: float = 0.4,
        theiler: int = 0,
        workers: Workers = 1,
    ) -> float:
        """Measure the indicator on a series.

        Parameters
        ----------
        x : series
            One series, or a list of trials.
        fitted : series, optional
            ``fitted[t]`` predicts ``x[t]``. Only the columns f and r need it.
        exog : mapping or DataFrame, optional
            The drivers that the columns name.
        mu : float
            The radius, in standard deviations, of the columns that have none of their own.
        theiler, workers
            The Theiler window, and the threads; see :doc:`/conventions`.

        Returns
        -------
        float
            NaN, with a warning, if no pair is close in all the columns.
        """
        wanted = {"the indicator": self.events(mu)}
        return measure(wanted, as_recording(x, exog), fitted, theiler, workers).values.item()


class Sample:
    """Channels, each (time,) or a batch of replicates (batch, time), as columns for the counter.

    Lags of the series are read from `held`, for the nulls that hold them fixed.
    """

    def __init__(
        self, channels: Mapping[str, Floats], times: Integers, held: Floats | None = None
    ) -> None:
        self.channels, self.times, self.held = channels, times, held
        self._variables: dict[tuple[str, bool], tuple[Variable, Floats]] = {}
        self._columns: dict[tuple[str, bool, float], Column] = {}

    def column(self, condition: Condition) -> Column:
        """The counter's column for a condition. Lags share their channel's sort and scale."""
        (name, steps), mu = condition
        held = self.held if name == SERIES and steps else None
        key = name, held is None
        if key not in self._variables:
            values = self._values(name) if held is None else held
            scale = at(values, self.times).std(axis=-1)
            if np.isnan(scale).any():  # the rows needn't have its present value
                scale = at(values, self.times, steps).std(axis=-1)
            self._variables[key] = Variable(fill_gaps(values)), scale
        if (*key, mu) not in self._columns:
            variable, scale = self._variables[key]
            self._columns[*key, mu] = variable.within(mu * scale)
        return self._columns[*key, mu].lagged(steps)

    def _values(self, name: str) -> Floats:
        channels = self.channels
        return channels[SERIES] - channels[FITTED] if name == RESIDUAL else channels[name]


def usable_times(conditions: Iterable[Condition], recording: Recording, theiler: int) -> Integers:
    """The times at which every condition can be read. Constant columns are refused."""
    lags = [condition.lag for condition in conditions]
    parts = [Lag(part, k) for name, k in lags if name == RESIDUAL for part in (SERIES, FITTED)]
    times = recording.times([*parts, *(k for k in lags if k.channel != RESIDUAL)], 3, theiler)
    require_variation(recording.values[times], "x")
    for lag in dict.fromkeys(lag for lag in lags if lag == F or lag.is_driver):
        name = "The prediction f" if lag == F else str(lag)
        require_variation(at(recording.channel(lag.channel), times, lag.steps), name)
    return times


class Measured(NamedTuple):
    """For each indicator, its value and its four counts."""

    values: Floats
    counts: Counts
    rows: int


def measure(
    indicators: Mapping[str, Events[Condition]],
    recording: Recording,
    fitted: SeriesLike,
    theiler: int,
    workers: Workers,
) -> Measured:
    """Indicators of a user's series, all on the same rows, with one warning for any NaN."""
    plan = Plan(indicators.values())
    if fitted is not None:
        recording = recording.including({FITTED: channel(fitted, recording, "fitted")})
    elif any(condition.needs_model for condition in plan.conditions):
        raise ValueError("The columns f and r need fitted, the model's predictions of x.")
    times = usable_times(plan.conditions, recording, theiler)
    sample = Sample(recording.channels, times)
    counts = plan.count(sample.column, times, theiler, recording.clock, workers)[0]
    values, target = indicator_values(counts), recording.values[times]

    reasons = []
    if np.isnan(values).any():
        reasons.append("No pair is close in all the columns; use a larger mu or fewer lags")
    residual = [
        any(lag.channel == RESIDUAL for event in events for lag, _ in event)
        for events in indicators.values()
    ]
    if any(residual) and is_exact(target - recording.channel(FITTED)[times], target):
        values[residual] = np.nan
        reasons.append(EXACT_FIT)
    if reasons:
        names = [name for name, value in zip(indicators, values, strict=True) if np.isnan(value)]
        undecided(f"NaN for {', '.join(names)}. {'. '.join(reasons)}.")
    return Measured(values, counts, len(times))
