"""Manuca & Savit's indicators of a model, and Savit & Green's δ of a series."""

from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd

from lagspace.probability import events
from lagspace.probability.indicator import measure, within
from lagspace.probability.plan import COUNT_NAMES
from lagspace.results.result import Keyed, Result, result
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Counts, LagLike, Lags, SeriesLike, Workers
from lagspace.series.inputs import as_recording
from lagspace.series.lags import Lag, own_lags, parse_lags


@result
class Indicators(Result):
    """The indicators of section II of Manuca & Savit."""

    #: Φ, equation 2: how much the prediction tells of the series.
    phi: float
    #: Equation 3: how much all the lags add to the prediction.
    omitted: float
    #: ξ, equation 4: how much each lag adds to the prediction.
    xi: dict[LagLike, float]
    #: ρ, equation 5: how much each lag tells of the residual.
    rho: dict[LagLike, float]
    mu: float
    rows: int
    counts: Counts = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        return f"The prediction has Φ = {self.phi:.3g} (μ = {self.mu:g}, {self.rows:,} rows)."

    @property
    def details(self) -> list[str]:
        """How to read the figures."""
        return ["ξ and ρ are not exactly zero for a correct model: judge them with significance()."]

    def to_frame(self) -> pd.DataFrame:
        """Each indicator, with the four counts behind it."""
        values = {"phi": self.phi, "omitted": self.omitted}
        for kind, by_lag in ("xi", self.xi), ("rho", self.rho):
            values |= {events.name_of(kind, Lag.of(lag)): value for lag, value in by_lag.items()}
        return _frame(pd.Series(values).rename_axis("indicator"), self.counts)


@result
class Deltas(Keyed[int, float]):
    """Savit & Green's δ, as a mapping from the lag."""

    delta: dict[int, float]
    mu: float
    rows: int
    counts: Counts = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        known = {lag: value for lag, value in self.items() if not np.isnan(value)}
        if not known:
            return f"No pair is close at μ = {self.mu:g}, so every δ is undefined."
        lag = max(known, key=known.__getitem__)
        return (
            f"Lag {lag} adds the most to the lags before it: δ = {known[lag]:.3g} "
            f"(μ = {self.mu:g}, {self.rows:,} rows)."
        )

    def to_frame(self) -> pd.DataFrame:
        """Each δ, with the four counts behind it."""
        return _frame(pd.Series(self.delta).rename_axis("lag"), self.counts)


@checks_options
def indicators(
    x: SeriesLike,
    fitted: SeriesLike,
    lags: Lags = 3,
    *,
    exog: Any = None,
    mu: float = 0.4,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> Indicators:
    """Φ, ξ and ρ: what a prediction captures, and what each lag still adds.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    fitted : series
        ``fitted[t]`` predicts ``x[t]``; NaN where there is no prediction.
    lags : int or sequence
        How many lags of the series and of each driver, or which.
    exog : mapping, DataFrame or series, optional
        Drivers. Their lags are keyed ``("name", k)``.
    mu : float
        The radius, in standard deviations.
    delay, theiler, workers
        The spacing of the lags, the Theiler window, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Indicators
        `phi`, `omitted`, and `xi` and `rho` by lag.

    Notes
    -----
    With P(a | b) the chance that two times are close in a, given that they are close in b, and
    with f the prediction and r = x - f::

        Φ = 1 - P(x) / P(x | f)
        ξk = 1 - P(x | f) / P(x | f, xk)
        ρk = 1 - P(r) / P(r | xk)

    `omitted` is ξ with all the lags at once.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, equations 2-5.

    Examples
    --------
    A model of the Hénon map that forgets the second lag:

    >>> import lagspace as ls
    >>> x = ls.datasets.henon(2000, rng=0)
    >>> found = ls.indicators(x, ls.Polynomial("x1^2").fit(x).predict(x), mu=0.1)
    >>> found.rho[2] > 0.8
    True
    """
    recording = as_recording(x, exog)
    chosen = parse_lags(lags, delay, recording.drivers)
    wanted = {"phi": events.PHI, "omitted": events.omitted(chosen)}
    for kind in events.xi, events.rho:
        wanted |= {events.name_of(kind.__name__, lag): kind(lag) for lag in chosen}
    sized = {name: within(each, mu) for name, each in wanted.items()}
    values, counts, rows = measure(sized, recording, fitted, theiler, workers)
    keys = [lag.public for lag in chosen]
    xi, rho = (dict(zip(keys, half, strict=True)) for half in values[2:].reshape(2, -1).tolist())
    return Indicators(values.item(0), values.item(1), xi, rho, mu, rows, counts)


@checks_options
def delta(
    x: SeriesLike,
    lags: Lags = 3,
    *,
    mu: float = 0.4,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> Deltas:
    """Savit & Green's δ: what each lag tells of the series, beyond the lags before it.

    Parameters
    ----------
    x : series
        The series itself, or a model's residuals.
    lags : int or sequence of int
        How many lags, or which.
    mu : float
        The radius, in standard deviations.
    delay, theiler, workers
        The spacing of the lags, the Theiler window, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Deltas
        A mapping from the lag to δ.

    Notes
    -----
    δj = 1 - P(x | x1, ..., x(j-1)) / P(x | x1, ..., xj), where P(a | b) is the chance that two
    times are close in a, given that they are close in b.

    References
    ----------
    Savit and Green (1991), Physica D 50, 95-116.

    Examples
    --------
    >>> import lagspace as ls
    >>> found = ls.delta(ls.datasets.henon(2000, rng=0), mu=0.1)
    >>> found[2] > 0.2 > found[3]
    True
    """
    chosen = sorted(own_lags(lags, delay))
    wanted = {
        f"delta{lag.steps}": within(events.savit_green(chosen[:k]), mu)
        for k, lag in enumerate(chosen, 1)
    }
    values, counts, rows = measure(wanted, as_recording(x), None, theiler, workers)
    by_lag = dict(zip([lag.steps for lag in chosen], values.tolist(), strict=True))
    return Deltas(by_lag, mu, rows, counts)


def _frame(values: "pd.Series[float]", counts: Counts) -> pd.DataFrame:
    frame = pd.DataFrame(counts, values.index, [f"pairs {name}" for name in COUNT_NAMES])
    frame.insert(0, "value", values)
    return frame
