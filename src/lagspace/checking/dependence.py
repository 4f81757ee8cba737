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
from lagspace.checking.scores import Family, Probe, Singles
from lagspace.checking.settings import Settings
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Integers
from lagspace.series.artifacts import dithered
from lagspace.series.bins import bin_means, bins
from lagspace.series.scale import ROUND_OFF

#: The weight of the errors' values beside their sizes. The mean verdict is there for those.
VALUES = 0.1
#: A long series is cut into parts of about so many rows, and a replicate takes each part from
#: another of a few shuffles. Those are made so many at a time.
PART_ROWS, MOST_PARTS, SHUFFLES = 8192, 8, 64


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
    rows = len(regression.terms)
    parts = min(-(-rows // PART_ROWS), MOST_PARTS)
    # Parts must be alike, or the errors' fixed total would tie them together.
    order = spawned(0).permutation(rows) if parts > 1 else np.arange(rows)
    tests = (
        each._replace(directions=each.directions.take(order, axis=1))
        for each in _spread_tests(regression)
    )
    family = Family(tests, np.full((rows, 1), rows**-0.5), len(regression.curves))
    errors = (regression.errors / noise_scale(regression.errors)).astype(np.float32)
    basis = regression.taken_out[order].astype(np.float32)
    block = partial(_shuffled_evidence, family, basis, errors, parts)
    null = resample(
        block,
        settings.n_resamples,
        rows,
        settings.spread_seed,
        settings.workers,
        least=parts * SHUFFLES,
    )
    return np.vstack([_evidence(family, errors[np.newaxis, order], np.zeros((1, 1), int)), null])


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
    spreads = spreads[spreads > ROUND_OFF * np.abs(residuals).mean()]
    return float(spreads.max() / spreads.min()) if len(spreads) else np.nan


def _spread_tests(regression: Regression) -> Iterator[Probe]:
    """Each lag's size and curves; and the sizes of all together, which is volatility."""
    curves, weight = regression.curves, 0.8 / len(regression.curves)
    for k, each in enumerate(curves):
        yield Probe(each.smooth[1:2], 0.4 * weight, [k])
        yield Probe(each.smooth, 0.4 * weight, [k])
        yield Probe(each.rough, 0.2 * weight, [k])
    yield Probe(np.sum([each.smooth[1:2] for each in curves], axis=0), 0.2, range(len(curves)))


def _evidence(family: Family, errors: Singles, picks: Integers) -> Floats:
    """From the errors' sizes, and from their values. Neither form is ruled by a heavy tail."""
    sizes = family.of_independent(np.log1p(errors**2), picks)
    evidence: Floats = np.fmax(
        sizes, family.of_independent(np.tanh(errors / 2), picks) + np.log(VALUES)
    )
    return evidence


def _shuffled_evidence(
    family: Family,
    basis: Singles,
    errors: Singles,
    parts: int,
    generator: np.random.Generator,
    size: int,
) -> Floats:
    errors = shuffled(errors, generator, max(size // parts, min(size, SHUFFLES)))
    errors -= errors @ basis @ basis.T
    return _evidence(family, errors, shuffled(np.arange(size) % len(errors), generator, parts))
