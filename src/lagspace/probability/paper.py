"""Manuca & Savit's indicators of a model, and Savit & Green's δ of a series."""

from dataclasses import field

import numpy as np
import pandas as pd

from lagspace.probability.indicator import measure, named, savit_green
from lagspace.probability.plan import COUNT_NAMES
from lagspace.results.result import Keyed, Result, result
from lagspace.runtime.types import Counts, Lags, SeriesLike, Workers
from lagspace.series.lags import own_lags


@result
class Indicators(Result):
    """The indicators of section II of Manuca & Savit."""

    #: Φ, equation 2: how much the prediction tells of the series.
    phi: float
    #: Equation 3: how much all the lags add to the prediction.
    omitted: float
    #: ξ, equation 4: how much each lag adds to the prediction.
    xi: dict[int, float]
    #: ρ, equation 5: how much each lag tells of the residual.
    rho: dict[int, float]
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
        values |= {f"xi{lag}": value for lag, value in self.xi.items()}
        values |= {f"rho{lag}": value for lag, value in self.rho.items()}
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


def indicators(
    x: SeriesLike,
    fitted: SeriesLike,
    lags: Lags = 3,
    *,
    mu: float = 0.4,
    delay: int = 1,
    theiler: int = 0,
    workers: Workers = 1,
) -> Indicators:
    """Φ, ξ and ρ: what a prediction captures, and what each lag still adds.

    Parameters
    ----------
    x : series
    fitted : series
        ``fitted[t]`` predicts ``x[t]``; NaN where there is no prediction.
    lags : int or sequence of int
    mu : float
        The radius, in standard deviations.
    delay, theiler, workers
        See :doc:`/conventions`.

    Examples
    --------
    A model of the Hénon map that forgets the second lag:

    >>> import lagspace as ls
    >>> x = ls.datasets.henon(2000, rng=0)
    >>> found = ls.indicators(x, ls.Polynomial("x1^2").fit(x).predict(x), mu=0.1)
    >>> found.rho[2] > 0.8
    True
    """
    chosen = own_lags(lags, delay)
    names = ["phi", "omitted", *(f"{kind}{lag}" for kind in ("xi", "rho") for lag in chosen)]
    values, counts, rows = measure(
        {name: named(name, chosen) for name in names}, x, fitted, mu, theiler, workers
    )
    xi, rho = ({lag: values[f"{kind}{lag}"] for lag in chosen} for kind in ("xi", "rho"))
    return Indicators(values["phi"], values["omitted"], xi, rho, mu, rows, counts)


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
    mu : float
        The radius, in standard deviations.
    delay, theiler, workers
        See :doc:`/conventions`.

    Examples
    --------
    >>> import lagspace as ls
    >>> found = ls.delta(ls.datasets.henon(2000, rng=0), mu=0.1)
    >>> found[2] > 0.2 > found[3]
    True
    """
    chosen = sorted(own_lags(lags, delay))
    wanted = {f"delta{lag}": savit_green("x", chosen[:k]) for k, lag in enumerate(chosen, 1)}
    values, counts, rows = measure(wanted, x, None, mu, theiler, workers)
    return Deltas(dict(zip(chosen, values.values(), strict=True)), mu, rows, counts)


def _frame(values: "pd.Series[float]", counts: Counts) -> pd.DataFrame:
    frame = pd.DataFrame(counts, values.index, [f"pairs {name}" for name in COUNT_NAMES])
    frame.insert(0, "value", values)
    return frame
