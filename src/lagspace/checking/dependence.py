"""The dependence verdict, Manuca & Savit's: is the residual anything but independent noise?

ρ and ξ at each lag and radius, against replicates whose residuals are shuffled.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.stepdown import Family, step_down
from lagspace.bootstrap.surrogates import shuffled
from lagspace.checking.regression import Regression
from lagspace.checking.settings import Settings
from lagspace.neighbors.columns import Column, Variable
from lagspace.probability.events import F, R, X, rho, xi
from lagspace.probability.plan import Plan, indicator_values
from lagspace.runtime.types import Floats
from lagspace.series.lags import Lag
from lagspace.series.scale import is_affine, robust_scale

#: In robust standard deviations. They apply to the residual too, so are smaller than the mean's.
RADII = (0.3, 0.6)


def xi_applies(regression: Regression) -> list[bool]:
    """For each lag, whether ξ can be tested: not where the prediction is affine in it alone."""
    fitted = regression.project(regression.centred)
    possible = regression.has_slope and regression.volatility is None
    return [possible and not is_affine(fitted, column) for column in regression.table.past.T]


def judge_dependence(regression: Regression, with_xi: Sequence[bool], settings: Settings) -> Family:
    """The evidence against each lag."""
    scorer = _Scorer(regression, with_xi, settings.theiler)
    errors = regression.residuals
    if regression.volatility is not None:
        errors = errors / regression.volatility
    replicates = resample(
        partial(_replicate_scores, scorer, errors),
        settings.n_resamples,
        len(errors),
        settings.dependence_seed,
        settings.workers,
    )
    sizes = [len(RADII) * (1 + both) for both in with_xi]
    # A lag's statistics are noisy views of one thing, so their sum is stronger than their largest.
    return step_down(scorer(errors[np.newaxis]), replicates, sizes, settings.level, pool=True)


class _Scorer:
    """ρ and ξ of the series that some errors make."""

    def __init__(self, regression: Regression, with_xi: Sequence[bool], theiler: int) -> None:
        self.regression, self.clock, self.theiler = regression, regression.table.clock, theiler
        self.fitted = regression.project(regression.centred)
        lags = regression.table.lags
        self.plan = Plan(
            kind(lag)
            for lag, both in zip(lags, with_xi, strict=True)
            for kind in (rho, xi)[: 1 + both]
        )
        self.fixed = dict(zip(lags, map(_columns, regression.lag_variables), strict=True))

    def __call__(self, errors: Floats) -> Floats:
        values = {R: errors}
        if self.regression.volatility is None:
            shift = self.regression.project(errors)
            values = {X: self.fitted + errors, F: self.fitted + shift, R: errors - shift}
        used = values.keys() & self.plan.conditions
        columns = self.fixed | {lag: _columns(Variable(values[lag])) for lag in used}

        def column(radius: int, lag: Lag) -> Column:
            return columns[lag][radius]

        times = np.arange(errors.shape[1])
        counts = [
            self.plan.count(partial(column, radius), times, self.theiler, self.clock)
            for radius in range(len(RADII))
        ]
        return indicator_values(np.stack(counts, axis=2)).reshape(len(errors), -1)


def _columns(variable: Variable) -> list[Column]:
    scale = robust_scale(variable.ascending)
    return [variable.within(mu * scale) for mu in RADII]


def _replicate_scores(
    scorer: _Scorer, errors: Floats, generator: np.random.Generator, size: int
) -> Floats:
    return scorer(shuffled(errors, generator, size))
