"""Appendix B of Manuca & Savit: a model's parameters, by conditional probability."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from lagspace import defaults
from lagspace.models.tunable import TunableModel
from lagspace.probability.events import rho, xi
from lagspace.reconstruction.line import robust_line
from lagspace.reconstruction.predictability import Predictability
from lagspace.reconstruction.search import maximize
from lagspace.runtime.arguments import check_choice
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Seed, SeriesLike, Workers
from lagspace.series.inputs import as_recording
from lagspace.series.memory import theiler_window
from lagspace.series.scale import is_constant, require_variation
from lagspace.series.splits import evenly

Tunable = TypeVar("Tunable", bound=TunableModel)

MAX_ROWS, LEAST_ROWS = 8192, 20
#: ξ and ρ are minimised in steps of this size from Φ's optimum, and only where S keeps this share
#: of its best: f = xk zeroes ξk trivially, and ρ is blind to how small the residuals are.
NEARBY, KEPT = 0.02, 0.98
WORST = -1e9


@checks_options
def fit_model(
    x: SeriesLike,
    model: Tunable,
    *,
    mu: float = defaults.SPACE_MU,
    criterion: str = "phi",
    exog: Any = None,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Tunable:
    """Fit a model so that close predictions mean close values, which outliers hardly disturb.

    The indicators ignore scale and intercept, so a robust regression fixes those afterwards.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    model : Polynomial or Function
        A polynomial needs no starting guess. A function is searched around its `parameters`.
    mu : float
        The radius, in robust standard deviations. Short or noisy series need a larger one.
    criterion : {"phi", "xi", "rho"}
        Maximise Φ; or from there, minimise the largest ξ or ρ, in size, over the model's lags.
    exog : mapping or DataFrame, optional
        The drivers that the model reads.
    theiler : int, optional
        By default, the time for which the series stays correlated.
    max_rows : int or None
        On a longer series, use this many evenly spread rows.
    rng, workers
        The seed and the threads; see :doc:`/conventions`.

    Returns
    -------
    Polynomial or Function
        A new, fitted model. `check` tests it as it stands, without refitting it.

    Notes
    -----
    Φ = 1 - P(x) / P(x | f), where P(x | f) is the chance that two times close in the prediction f
    have close values. `indicators` defines ξ and ρ.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, appendix B.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(2000, rng=0)
    >>> x[::100] += 10
    >>> ls.fit_model(x, ls.Polynomial("x1^2 + x2"), rng=0).coefficients.round(2)
    array([-1.4,  0.3])
    """
    check_choice("criterion", criterion, ["phi", "xi", "rho"])
    scorer = predictability_of(x, model, mu, exog, theiler, max_rows)
    table, coordinates = scorer.table, model.coordinates(scorer.table)
    trial, starts = coordinates.output, coordinates.starts(spawned(rng))
    best = starts[0]
    if len(best):
        best = maximize(_Criterion(scorer, trial, "phi"), starts, workers)
        if criterion != "phi":
            least = KEPT * scorer.lower_bound([scorer.column(trial(best))])
            best = maximize(_Criterion(scorer, trial, criterion, least), [best], workers, NEARBY)
    if not scorer.counts([scorer.column(trial(best))])[0]:
        raise ValueError(f"No pair is close at mu={mu}, so there is nothing to fit by; raise mu.")
    parameters = coordinates.parameters(best)
    line = robust_line(model.output(table.past, parameters), table.target)
    return model.tuned(table, parameters, *line)


def predictability_of(
    x: SeriesLike,
    model: TunableModel,
    mu: float,
    exog: Any,
    theiler: int | None,
    max_rows: int | None,
    *,
    robust: bool = True,
) -> Predictability:
    """The series' conditional probabilities on the rows of a tunable model."""
    if not isinstance(model, TunableModel) or not model.inputs:
        raise TypeError(f"model must be a Polynomial or a Function with some lag, not {model!r}.")
    recording = as_recording(x, exog)
    theiler = theiler_window(recording, theiler)
    times = recording.times(model.inputs, least=LEAST_ROWS + model.least_rows, theiler=theiler)
    table = recording.table(model.inputs, times[evenly(len(times), max_rows)])
    require_variation(table.target, "x")
    return Predictability(table, mu, theiler, robust=robust)


@dataclass(frozen=True)
class _Criterion:
    scorer: Predictability
    trial: Callable[[Floats], Floats]
    kind: str
    least: float = 0

    def __call__(self, parameters: Floats) -> float:
        f, table = self.trial(parameters), self.scorer.table
        if not np.abs(f).max() < 1e100 or is_constant(f):
            return WORST
        share = self.scorer.lower_bound([self.scorer.column(f)])
        if self.kind == "phi":  # Φ rises with S
            return share
        if share < self.least:
            return share - 10
        residuals = None
        if self.kind == "rho":
            residuals = table.target - robust_line(f, table.target, rounds=2)[1] * f
        wanted = map(xi if residuals is None else rho, table.lags)
        largest = np.abs(self.scorer.indicators(wanted, f, residuals)).max()
        return WORST if np.isnan(largest) else -float(largest)
