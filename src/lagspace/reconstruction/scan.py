"""The indicators along one parameter, as in figures 1-4 and 9-20 of Manuca & Savit."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lagspace import defaults
from lagspace.models import least_squares
from lagspace.models.tunable import TunableModel
from lagspace.probability import events
from lagspace.reconstruction.fit import MAX_ROWS, predictability_of
from lagspace.reconstruction.predictability import Predictability
from lagspace.results.axes import Axes, labelled, legend, literal, shades
from lagspace.results.result import Result, number, result, undecided
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, LagLike, SeriesLike, Workers
from lagspace.runtime.workers import run
from lagspace.series.lags import Lag
from lagspace.series.scale import is_constant, is_exact
from lagspace.series.values import as_floats

MAX_VALUES = 100_000


@result
class Scan(Result):
    """Φ, ξ and ρ at each value of a parameter. ξ and ρ are by the model's lag."""

    parameter: str
    values: Floats
    phi: Floats
    xi: dict[LagLike, Floats]
    rho: dict[LagLike, Floats]
    #: The value with the highest Φ.
    best: float
    rows: int

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        return f"Φ is highest at {self.parameter} = {self.best:.4g} ({self.rows:,} rows)."

    def to_frame(self) -> pd.DataFrame:
        """A row for each value."""
        columns = {"phi": self.phi}
        for name, curves in ("xi", self.xi), ("rho", self.rho):
            columns |= {events.name_of(name, Lag.of(lag)): curve for lag, curve in curves.items()}
        return pd.DataFrame(columns, pd.Index(self.values, name=self.parameter))

    def _display(self) -> pd.DataFrame:
        return super()._display().rename(index=number)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each indicator against the parameter."""
        ax = labelled(ax, "Indicators along one parameter", self.parameter, "indicator")
        ax.plot(self.values, self.phi, color="black", label="Φ")
        for lag, color in zip(self.xi, shades(len(self.xi)), strict=True):
            name = literal(Lag.of(lag).label)
            ax.plot(self.values, self.xi[lag], color=color, label=f"ξ {name}")
            ax.plot(self.values, self.rho[lag], "--", color=color, label=f"ρ {name}")
        return legend(ax)


@checks_options
def scan(
    x: SeriesLike,
    model: TunableModel,
    parameter: int | str,
    values: ArrayLike,
    *,
    mu: float = defaults.SPACE_MU,
    exog: Any = None,
    theiler: int | None = 0,
    max_rows: int | None = MAX_ROWS,
    workers: Workers = 1,
) -> Scan:
    """Follow Φ, ξ and ρ along one parameter, with the others held.

    For ρ, the series is first regressed on the model, so scale and intercept don't matter.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    model : Polynomial or Function
        The other parameters keep their values. An unfitted polynomial is fitted first.
    parameter : int or str
        A position; or a polynomial's term, or the name of a function's argument.
    values : array_like
        The values that the parameter takes.
    mu, exog, theiler, max_rows, workers
        As for `fit_model`, except that no pair is excluded by default.

    Returns
    -------
    Scan
        `phi`, and `xi` and `rho` by lag, at each value; and the `best` value by Φ.

    Notes
    -----
    Φ, ξ and ρ are those of `indicators`, with the model's output as the prediction.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, figures 1-4 and 9-20.

    Examples
    --------
    Figure 1 of the paper, where the truth is 0.3 / 1.4:

    >>> import lagspace as ls
    >>> model = ls.Function(lambda past, a: past[:, 0] ** 2 - a * past[:, 1], 2, [0])
    >>> ls.scan(ls.datasets.henon(2000, rng=0), model, "a", [0.1, 0.2, 0.3]).best
    0.2
    """
    scorer = predictability_of(x, model, mu, exog, theiler, max_rows, robust=False)
    grid = as_floats(values, "values").flatten()
    check_integer("the number of values", len(grid), most=MAX_VALUES)
    model = model.for_tuning(scorer.table)
    position = model.position(parameter) if isinstance(parameter, str) else parameter
    name = model.names[check_integer("parameter", position, least=0, most=len(model.names) - 1)]
    measure = partial(_at, scorer, model, position)
    curves = np.transpose(run(measure, grid.tolist(), workers, "Scanning"))
    if np.isnan(curves).any():
        undecided(
            "Some indicators are NaN: there the model is constant or not finite, its fit is "
            "exact, or no pair is close at this mu."
        )
    xi, rho = (dict(zip(model.lags, part, strict=True)) for part in np.split(curves[1:], 2))
    best = np.nan if np.isnan(curves[0]).all() else float(grid[np.nanargmax(curves[0])])
    return Scan(name, grid, curves[0], xi, rho, best, len(scorer.table.times))


def _at(scorer: Predictability, model: TunableModel, position: int, value: float) -> Floats:
    table, count = scorer.table, len(model.lags)
    parameters = np.array(model.parameters)
    parameters[position] = value
    f = model.output(table.past, parameters)
    if not np.isfinite(f).all() or is_constant(f):
        return np.full(1 + 2 * count, np.nan)
    residuals = table.target - least_squares.solve(f[:, np.newaxis], table.target)[1] * f
    wanted = [events.PHI, *map(events.xi, table.lags), *map(events.rho, table.lags)]
    found = scorer.indicators(wanted, f, residuals)
    if is_exact(residuals, table.target):
        found[-count:] = np.nan
    return found
