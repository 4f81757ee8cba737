"""One model, one set of rows: fit it, run both tests, and gather what they found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lagspace.bootstrap.stepdown import Family
from lagspace.checking import patterns
from lagspace.checking.dependence import judge_dependence, xi_applies
from lagspace.checking.effects import spread_ratio, variance_explained
from lagspace.checking.findings import Interaction, Verdict
from lagspace.checking.mean import interacting, judge_mean
from lagspace.checking.regression import Regression
from lagspace.checking.settings import Settings
from lagspace.checking.verdict import Check, untested
from lagspace.models.candidate import Candidate
from lagspace.probability.indicator import EXACT_FIT
from lagspace.results.result import undecided
from lagspace.runtime.types import Integers, LagLike
from lagspace.series.artifacts import dithered, rounding_step
from lagspace.series.lags import Lag, describe_lags
from lagspace.series.recording import Recording
from lagspace.series.scale import is_exact, require_variation
from lagspace.series.splits import at_random

#: Dependence takes one row in this many of `max_rows`, but no fewer than the least.
DEPENDENCE_DIVISOR, LEAST_DEPENDENCE_ROWS = 32, 512


def examine(
    candidate: Candidate,
    recording: Recording,
    times: Integers,
    lags: tuple[Lag, ...],
    available: int,
    outliers: int,
    settings: Settings,
) -> Check:
    """Check one candidate. The numbers of `available` rows and of `outliers` are only reported."""
    table = recording.table(lags, times)
    require_variation(table.target, "x")
    for lag, column in zip(lags, table.past.T, strict=True):
        require_variation(column, describe_lags([lag]).capitalize())
    model, predictions, held_out, terms = candidate.assess(recording, times)
    errors = table.target - held_out
    faults = patterns.calibration(errors, predictions) if terms is None else []
    design = predictions[:, np.newaxis] if terms is None else terms
    volatility = None if candidate.volatility is None else candidate.volatility[times]
    regression = Regression(table, design, volatility)

    public = tuple(lag.public for lag in lags)
    exact = is_exact(regression.residuals, table.target)
    mean = dependence = untested(public, len(times))
    step, with_xi = 0.0, [True] * len(lags)
    features: dict[str, str] = {}
    remarks = []
    if exact:
        if not is_exact(np.append(errors, 0), table.target):
            raise ValueError(
                f"x is exactly a constant plus a multiple of the predictions of {candidate.name}: "
                "the residuals are constant once that wrong offset or slope is mended."
            )
        undecided(f"{EXACT_FIT}, so there is nothing to test.")
    else:
        faults += patterns.in_time(regression.residuals, times)
        mean = _mean(regression, public, faults, settings)
        step = rounding_step(table.target, float(regression.residuals.std()))
        with_xi = xi_applies(regression)
        dependence = _dependence(regression, public, with_xi, step, settings)
        features = patterns.remarks_on_series(table.target, times)
        if terms is not None and not candidate.refitted:
            bias = max(0, 1 - regression.residuals.var() / errors.var())
            remarks.append(
                f"The kernel's smoothing bias (up to {bias:.0%} of the residual variance) was set "
                "aside: the question is whether its lags are enough."
            )
    return Check(
        mean=mean,
        dependence=dependence,
        name=candidate.name,
        model=model,
        refitted=candidate.refitted,
        exact=exact,
        lags=public,
        level=settings.level,
        n_resamples=settings.n_resamples,
        rows=len(times),
        available_rows=available,
        rmse=float(np.sqrt(np.mean(errors**2))),
        dither=step,
        outliers=outliers,
        without_xi=[lag for lag, xi in zip(public, with_xi, strict=True) if not xi],
        features=[*features],
        remarks=[*features.values(), *remarks],
        residuals=table.target - predictions,
        past=table.past,
    )


def _mean(
    regression: Regression,
    lags: tuple[LagLike, ...],
    faults: Sequence[patterns.Pattern],
    settings: Settings,
) -> Verdict:
    residuals, columns, level = regression.residuals, regression.table.past.T, settings.level
    pairs = interacting(regression.table.lags)
    family = judge_mean(regression, pairs, settings)
    effects = [variance_explained(residuals, column) for column in columns]
    alone = _verdict(family, lags, effects, len(residuals), level)

    # A pair is named only if it is the strongest of all to hold either of its lags: a guilty
    # lag, or a guilty pair, makes every pair that shares one of its lags look guilty too.
    interactions, named = [], set(alone.lags)
    for k in np.argsort(-family.evidence[len(lags) :]):
        (a, b), pvalue = pairs[k], float(family.pvalues[len(lags) + k])
        if pvalue <= level and named.isdisjoint((lags[a], lags[b])):
            effect = variance_explained(residuals, columns[a], columns[b])
            interactions.append(Interaction((lags[a], lags[b]), pvalue, effect))
            named |= {lags[a], lags[b]}
    lowest = max(min(fault.pvalue for fault in faults), 1 / (settings.n_resamples + 1))
    pvalue = float(np.fmin(alone.pvalue, lowest))
    return replace(
        alone,
        pvalue=pvalue,
        rejected=pvalue <= level,
        lags=[lag for lag in lags if lag in named],
        interactions=interactions,
        patterns=[fault for fault in faults if fault.pvalue <= level],
    )


def _dependence(
    regression: Regression,
    lags: tuple[LagLike, ...],
    with_xi: Sequence[bool],
    step: float,
    settings: Settings,
) -> Verdict:
    table = regression.table
    scaled = regression.residuals / (1 if regression.volatility is None else regression.volatility)
    effects = [spread_ratio(scaled, column) for column in table.past.T]
    if step:
        target = dithered(table.target, step, settings.dither_seed)
        regression = replace(regression, table=table._replace(target=target))
    most = settings.max_rows and max(settings.max_rows // DEPENDENCE_DIVISOR, LEAST_DEPENDENCE_ROWS)
    regression = regression.take(at_random(len(table.times), most, settings.subset_seed))
    times = regression.table.times
    family = judge_dependence(regression, with_xi, settings)
    return _verdict(family, lags, effects, len(times), settings.level)


def _verdict(
    family: Family, lags: tuple[LagLike, ...], effects: Sequence[float], rows: int, level: float
) -> Verdict:
    evidence, pvalues, effect = (
        dict(zip(lags, map(float, values), strict=False))
        for values in (family.evidence, family.pvalues, effects)
    )
    pvalue = float(np.fmin.reduce(family.pvalues))
    if np.isnan(pvalue):
        undecided("No statistic varies between replicates, so one verdict has no p-value.")
    flagged = [lag for lag in lags if pvalues[lag] <= level]
    return Verdict(
        pvalue, pvalue <= level, flagged, evidence, pvalues, effect, family.threshold, rows
    )
