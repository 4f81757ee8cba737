"""One model, one set of rows: fit it, run both tests, and gather what they found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lagspace.checking import patterns
from lagspace.checking.dependence import judge_dependence, xi_applies
from lagspace.checking.effects import spread_ratio, variance_explained
from lagspace.checking.family import Family
from lagspace.checking.mean import interacting, judge_mean
from lagspace.checking.regression import Regression, smooth_terms
from lagspace.checking.settings import Settings
from lagspace.checking.verdict import Check, Interaction, Verdict, untested
from lagspace.models import least_squares
from lagspace.models.candidate import Candidate
from lagspace.models.kernel_ar import KernelAR
from lagspace.models.polynomial import Polynomial
from lagspace.probability.indicator import EXACT_FIT
from lagspace.results.result import undecided
from lagspace.runtime.types import Integers, Lag
from lagspace.series.blemishes import dithered, rounding_step
from lagspace.series.lags import describe_lags
from lagspace.series.recording import Recording
from lagspace.series.scale import is_exact, require_variation
from lagspace.series.splits import at_random

#: Dependence takes one row in this many of `max_rows`, but no fewer than the least.
DEPENDENCE_DIVISOR, LEAST_DEPENDENCE_ROWS = 32, 512


def examine(
    candidate: Candidate,
    recording: Recording,
    rows: Integers,
    lags: tuple[Lag, ...],
    available: int,
    outliers: int,
    settings: Settings,
) -> Check:
    """Check one candidate. The numbers of `available` rows and of `outliers` are only reported."""
    table = recording.table(lags, rows)
    require_variation(table.target, "x")
    for lag, column in zip(lags, table.past.T, strict=True):
        require_variation(column, describe_lags([lag]).capitalize())
    model, predictions = candidate.fit(recording, rows)
    errors = table.target - predictions
    faults: list[patterns.Pattern] = []
    if candidate.refitted and isinstance(model, Polynomial):
        design = model.design(recording.past(model.lags, rows))
        errors = least_squares.leave_one_out(design, table.target)[:, -1]
    elif isinstance(model, KernelAR) and model.lags:
        # A smoother always has some bias, which says nothing of whether its lags are enough.
        design = smooth_terms(recording.past(model.lags, rows), table.target, predictions)
    else:
        design, faults = predictions[:, np.newaxis], patterns.calibration(errors, predictions)
    volatility = None if candidate.volatility is None else candidate.volatility[rows]
    regression = Regression(table, design, volatility)

    exact = is_exact(regression.residuals, table.target)
    mean = dependence = untested(lags, len(rows))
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
        faults += patterns.in_time(regression.residuals, rows)
        mean = _mean(regression, lags, faults, settings)
        step = rounding_step(table.target, float(regression.residuals.std()))
        with_xi = xi_applies(regression)
        dependence = _dependence(regression, lags, with_xi, step, settings)
        features = patterns.remarks_on_series(table.target, rows)
        if isinstance(model, KernelAR) and model.lags:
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
        lags=lags,
        level=settings.level,
        n_resamples=settings.n_resamples,
        rows=len(rows),
        available_rows=available,
        rmse=float(np.sqrt(np.mean(errors**2))),
        dither=step,
        outliers=outliers,
        without_xi=[lag for lag, xi in zip(lags, with_xi, strict=True) if not xi],
        features=[*features],
        remarks=[*features.values(), *remarks],
        residuals=table.target - predictions,
        past=table.past,
    )


def _mean(
    regression: Regression,
    lags: tuple[Lag, ...],
    faults: Sequence[patterns.Pattern],
    settings: Settings,
) -> Verdict:
    residuals, columns, level = regression.residuals, regression.table.past.T, settings.level
    pairs = interacting(lags)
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
    lags: tuple[Lag, ...],
    with_xi: Sequence[bool],
    step: float,
    settings: Settings,
) -> Verdict:
    table = regression.table
    scaled = regression.residuals / (1 if regression.volatility is None else regression.volatility)
    effects = [spread_ratio(scaled, column) for column in table.past.T]
    if step:
        target = dithered(table.target, step, settings.generator)
        regression = replace(regression, table=table._replace(target=target))
    most = max(settings.max_rows // DEPENDENCE_DIVISOR, LEAST_DEPENDENCE_ROWS)
    regression = regression.take(at_random(len(table.rows), most, settings.generator))
    rows = regression.table.rows
    family = judge_dependence(regression, with_xi, settings)
    return _verdict(family, lags, effects, len(rows), settings.level)


def _verdict(
    family: Family, lags: tuple[Lag, ...], effects: Sequence[float], rows: int, level: float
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
