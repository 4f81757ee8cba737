"""The dependence verdict: is the residual anything but independent noise?

Two sets of statistics share it, each against replicates whose residuals are shuffled. Manuca &
Savit's ρ and ξ see any change of shape; score tests see the residuals' spread or centre move.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lagspace.bootstrap.resample import resample, upper_pvalue
from lagspace.bootstrap.stepdown import StepDown, step_down
from lagspace.bootstrap.surrogates import shuffled
from lagspace.checking.drift import drift, sizes_of
from lagspace.checking.indicators import pair_evidence
from lagspace.checking.patterns import Pattern
from lagspace.checking.regression import Regression, noise_scale
from lagspace.checking.scores import BLOCK, Family, Probe
from lagspace.checking.settings import Settings
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats
from lagspace.series.artifacts import dithered
from lagspace.series.bins import bin_means, bins

#: The weight of the errors' values beside their sizes. The mean verdict is there for those.
VALUES = 0.1


def judge_dependence(
    regression: Regression, with_xi: Sequence[bool], step: float, settings: Settings
) -> StepDown:
    """The evidence against each lag, of data that was rounded to `step`, or 0."""
    if step:  # the same dither every time, so that only the replicates depend on the seed
        target = dithered(regression.table.target, step, spawned(0))
        regression = replace(regression, table=regression.table._replace(target=target))
    evidence = np.fmax(
        spread_evidence(regression, settings), pair_evidence(regression, with_xi, settings)
    )
    return step_down(evidence[0], evidence[1:], settings.level)


def spread_evidence(regression: Regression, settings: Settings) -> Floats:
    """(1 + replicate, lag), starting with the data's. Its weights sum to 1."""
    rows, errors = len(regression.terms), regression.errors
    family = Family(
        _spread_tests(regression), np.full((rows, 1), rows**-0.5), len(regression.curves)
    )
    errors = errors / noise_scale(errors)
    block = partial(_shuffled_evidence, family, regression, errors)
    null = resample(
        block, settings.n_resamples, rows, settings.spread_seed, settings.workers, least=BLOCK // 2
    )
    return np.vstack([_evidence(family, errors[np.newaxis]), null])


def spread_change(regression: Regression, settings: Settings) -> Pattern:
    """The likeliest lasting change in the errors' size: its row, and the size after over before."""
    errors, rows = regression.errors, len(regression.errors)
    statistics, _, row = drift(sizes_of(errors), settings.n_resamples, settings.spread_seed)
    before, after = np.abs(errors[:row]).mean(), np.abs(errors[row:]).mean()
    effect = (after - before) ** 2 * row * (rows - row) / rows**2 / np.abs(errors).var()
    pvalue = upper_pvalue(statistics[0], statistics[1:])
    return Pattern("spread", pvalue, float(after / (before or np.nan)), float(effect), row)


def spread_ratio(residuals: Floats, column: Floats) -> float:
    """The typical error where it is largest, over where it is smallest, in fifths of a lag."""
    labels = bins(column, 5)
    spreads = bin_means(np.abs(residuals - bin_means(residuals, labels)[labels]), labels)
    spreads = spreads[spreads > 0]
    return float(spreads.max() / spreads.min()) if len(spreads) else np.nan


def _spread_tests(regression: Regression) -> Iterator[Probe]:
    """Each lag's size and curves; and the sizes of all together, which is volatility."""
    curves, weight = regression.curves, 0.8 / len(regression.curves)
    for k, each in enumerate(curves):
        yield Probe(each.smooth[1:2], 0.4 * weight, [k])
        yield Probe(each.smooth, 0.4 * weight, [k])
        yield Probe(each.rough, 0.2 * weight, [k])
    yield Probe(np.sum([each.smooth[1:2] for each in curves], axis=0), 0.2, range(len(curves)))


def _evidence(family: Family, errors: Floats) -> Floats:
    """From the errors' sizes, and from their values. Neither form is ruled by a heavy tail."""
    errors = errors.astype(np.float32)
    sizes, values = np.log1p(errors**2), np.tanh(errors / 2)
    evidence: Floats = np.fmax(
        family.of_independent(sizes), family.of_independent(values) + np.log(VALUES)
    )
    return evidence


def _shuffled_evidence(
    family: Family,
    regression: Regression,
    errors: Floats,
    generator: np.random.Generator,
    size: int,
) -> Floats:
    errors = shuffled(errors, generator, size)
    if regression.volatility is None:
        errors -= regression.project(errors)
    return _evidence(family, errors)
