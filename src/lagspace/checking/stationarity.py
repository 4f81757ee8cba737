"""Do the level, the spread or the dynamics change, and when?"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lagspace import defaults
from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.stepdown import require_replicates, step_down
from lagspace.checking.changes import Stationarity
from lagspace.checking.curves import Curves
from lagspace.checking.drift import Drift, drift, sizes_of
from lagspace.checking.mean import explain
from lagspace.checking.reach import default_model
from lagspace.checking.regression import Regression, noise_scale
from lagspace.checking.scores import BLOCK, Family, Probe, slow_part, slowness
from lagspace.checking.suspects import Change, best_cut
from lagspace.models import least_squares
from lagspace.models.candidate import Candidate, as_candidate, shared_times
from lagspace.models.terms import term_values
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.selection.library import Vocabulary
from lagspace.selection.terms import TermSearch
from lagspace.series.bins import bin_means
from lagspace.series.inputs import as_recording
from lagspace.series.lags import Lag, consecutive
from lagspace.series.patterns import harmonics, strongest_cycle
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import is_constant, is_exact, require_variation
from lagspace.series.splits import evenly

MAX_ROWS, LEAST_ROWS, MOST_CHANGES = 65_536, 30, 20
#: Each kind's share of the level, in the order of naming: a shift of level disturbs the others.
KINDS = {"level": 0.3, "dynamics": 0.45, "spread": 0.25}
#: The level may take up to so many steps.
STEPS = 6
#: A season has at least so many cycles, and a share of the variance within these limits. Past the
#: upper one, what is left is mostly the error in its period.
CYCLES, SEASONAL = 10, (0.25, 0.97)
#: The dynamics are the intercept and the coefficients of the first lags, with these shares.
REGRESSORS = (0.2, 0.5, 0.2, 0.1)
#: The default model is a short polynomial, curved in so many lags, found on so many rows.
VOCABULARY, SEARCH_ROWS = Vocabulary(thresholds=False, curved=4), 4000
#: Errors past so many deviations are left out, if they are no more than this share of the rows.
WILD, FEW = 10, 0.01
#: Scores are taken as correlated if their block sums vary this many times more than they should.
CORRELATED = 1.5
#: A series wanders if more than this share of its variance is slow.
WANDERING = 0.75


class Finding(NamedTuple):
    """The test of one stretch of rows."""

    pvalues: Floats
    #: The kind to name, and the row where it changes or None for a trend; or neither.
    kind: str | None = None
    row: int | None = None


@checks_options
def stationarity(
    x: SeriesLike,
    model: Any = None,
    *,
    exog: Any = None,
    level: float = defaults.LEVEL,
    n_resamples: int = defaults.N_RESAMPLES,
    delay: int = 1,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Stationarity:
    """Test whether the level, the spread or the dynamics of a series change, and find when.

    Parameters
    ----------
    x : series
        One series, or a list of trials, which are taken end to end.
    model : optional
        Anything that `check` takes. By default, a short polynomial that is found by search, so
        that a slight change in nonlinear dynamics shows too.
    exog : mapping or DataFrame, optional
        The drivers that the model reads.
    level : float
        The false-alarm rate.
    n_resamples : int
        The number of replicates.
    delay : int
        The spacing of the lags of an oversampled series.
    max_rows : int or None
        On a longer series, use this many evenly spread rows.
    rng, workers
        The seed of the replicates, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Stationarity
        Its `pvalue`, and in `changes` the label or position of each change.

    Notes
    -----
    The dynamics get `check`'s score tests: Σ g r over the rows after each of seven times, where r
    is the residual and g a constant or a lag. The level, and the residuals' sizes, are averaged in
    up to 40 blocks, and get the likelihood ratio of an AR(1) with and without steps or a
    trend. One step-down test covers the three. After a change, each side is tested again.

    References
    ----------
    Andrews (1993), Tests for parameter instability and structural change with unknown change
    point, Econometrica 61, 821-856.

    Examples
    --------
    >>> import numpy as np
    >>> import lagspace as ls
    >>> parts = [ls.datasets.henon(300, a=a, noise=0.002, rng=0) for a in (1.38, 1.39)]
    >>> found = ls.stationarity(np.concatenate(parts), rng=0)
    >>> found.kinds, abs(found.changes[0] - 300) < 5
    (['dynamics'], True)
    """
    require_replicates(n_resamples, level)
    recording = as_recording(x, exog)
    name, regression, times = _fitted(recording, model, delay, max_rows)
    table, seeds = regression.table, iter(streams(rng, 2 * MOST_CHANGES + 3))
    stretches, findings = [(0, len(table.times))], list[Finding]()
    changes, trends = dict[int, str](), set[str]()
    while stretches and len(changes) < MOST_CHANGES:
        start, stop = stretches.pop(0)
        if stop - start < LEAST_ROWS:
            continue
        # Parts are held to a stricter level, so that a true change seldom brings a false one.
        part, strict = regression.take(np.arange(start, stop)), level / (4 if findings else 1)
        findings.append(found := _test(part, strict, n_resamples, next(seeds), workers))
        if found.kind and found.row is None:
            trends.add(found.kind)
        elif found.kind and found.row is not None:
            changes[cut := start + found.row] = found.kind
            # A date may be a little out, and the rows after a change still have lags before it.
            margin = len(table.lags) + (stop - start) // 50
            stretches += [(start, cut - margin), (cut + margin, stop)]

    rows, pvalue = sorted(changes), float(np.fmin.reduce(findings[0].pvalues))
    # A large change makes its own first rows wild, so it starts after the last row before it.
    starts = times[times.searchsorted(table.times[np.array(rows, int) - 1], "right")]
    labels = [recording.label(time) for time in starts]
    if several := len(recording.places) > 1:
        labels = list(zip(recording.trials[starts].tolist(), labels, strict=True))
    places = np.concatenate(recording.places)
    return Stationarity(
        pvalue=pvalue,
        rejected=pvalue <= level,
        changes=labels,
        kinds=[changes[row] for row in rows],
        trends=sorted(trends),
        pvalues=dict(zip(KINDS, findings[0].pvalues.tolist(), strict=True)),
        wanders=bool(slow_part(table.target).var() > WANDERING * table.target.var()),
        name=name,
        level=level,
        n_resamples=n_resamples,
        rows=len(table.times),
        series=pd.Series(recording.values[places], None if several else recording.indexes[0]),
        positions=places.searchsorted(starts).tolist(),
    )


def _fitted(
    recording: Recording, model: Any, delay: int, max_rows: int | None
) -> tuple[str, Regression, Integers]:
    """The model's name, its fit, and the times before any wild row was left out."""
    count = max(1, min(VOCABULARY.curved or 1, recording.affordable(delay)))
    recording.times(lags := consecutive(count, delay), LEAST_ROWS)
    candidate = as_candidate(default_model(recording, delay) if model is None else model, recording)
    times = shared_times(recording, [candidate], lags, LEAST_ROWS)
    times = times[recording.thinned(times, max_rows)]
    require_variation(recording.values[times], "x")
    fit = partial(_searched if model is None else _given, candidate, recording, lags)
    name, regression = fit(times)
    # One wild error, as where two runs were joined, would bend the fit more than a slight change.
    usual = np.abs(regression.errors) <= WILD * noise_scale(regression.errors)
    if 1 - FEW < usual.mean() < 1 and not is_constant(regression.table.target[usual]):
        name, regression = fit(times[usual])
    return name, regression, times


def _given(
    candidate: Candidate, recording: Recording, lags: tuple[Lag, ...], times: Integers
) -> tuple[str, Regression]:
    _, predictions, _, terms = candidate.assess(recording, times)
    terms = predictions[:, np.newaxis] if terms is None else terms
    return candidate.name, Regression(recording.table(lags, times), predictions, terms)


def _searched(
    candidate: Candidate, recording: Recording, lags: tuple[Lag, ...], times: Integers
) -> tuple[str, Regression]:
    wide = recording.table(max(lags, candidate.inputs, key=len), times)
    found = TermSearch(wide.take(evenly(len(times), SEARCH_ROWS)), VOCABULARY).best()[-1].terms
    terms = term_values(found, wide.lags, wide.past)
    name = f"a polynomial of {len(found)} term{'s' * (len(found) != 1)}"
    return name, Regression(recording.table(lags, times), np.zeros(len(times)), terms)


def _test(part: Regression, level: float, n_resamples: int, rng: Seed, workers: Workers) -> Finding:
    target, residuals, seeds = part.table.target, part.residuals, streams(rng, len(KINDS))
    tests = dict.fromkeys(KINDS, Drift(np.full(1 + n_resamples, np.nan), False, 0))
    if not is_constant(target):
        tests["level"] = _level(part.table, n_resamples, seeds[0])
    if not is_constant(target) and not is_exact(residuals, target):
        tests["dynamics"] = _dynamics(part, n_resamples, seeds[1], workers)
        tests["spread"] = drift(sizes_of(residuals), n_resamples, seeds[2])

    statistics = np.array([test.statistics for test in tests.values()])
    # Each statistic has an exponential tail, so this puts them on the scale of -log p.
    tops = np.sort(statistics, axis=1)[:, -max(2, n_resamples // 10) :]
    lengths = np.maximum(np.median(tops - tops[:, :1], axis=1, keepdims=True) / np.log(2), 1e-9)
    evidence = ((statistics - tops[:, :1]) / lengths).T + np.log([*KINDS.values()])
    pvalues = step_down(evidence[0], evidence[1:], level).pvalues
    for (kind, test), pvalue in zip(tests.items(), pvalues, strict=True):
        if pvalue <= min(level, 10 * np.fmin.reduce(pvalues)):
            return Finding(pvalues, kind, None if test.is_trend else test.row)
    return Finding(pvalues)


def _level(table: LagTable, n_resamples: int, rng: Seed) -> Drift:
    """The drift of the series, less any season that would leak into the means of its blocks."""
    # Bounding comes first: it would turn what is left of a season into a drift.
    values, rows = Curves(table.target).bounded, np.arange(len(table.target))
    values -= values.mean()
    period = strongest_cycle(values, table.times).period
    if CYCLES * period < np.ptp(table.times):
        waves = least_squares.basis(harmonics(table.times, period, 1).T)
        season = waves @ (values @ waves)
        values = values - season * (SEASONAL[0] < season.var() / values.var() < SEASONAL[1])
    found = drift(values, n_resamples, rng, STEPS)
    # One step fits a bump badly, so it is dated again beside a second.
    flat, row = np.full((1, len(rows)), len(rows) ** -0.5), found.row
    for _ in range(2):
        basis = least_squares.basis((rows[:, np.newaxis] >= row).astype(float))
        row = best_cut(rows, flat, least_squares.beyond(values, basis), basis)
    return found._replace(row=row)


def _dynamics(part: Regression, n_resamples: int, rng: Seed, workers: Workers) -> Drift:
    """The score tests, with a change dated by the coefficient that moves most, or by all."""
    residuals, times = part.residuals, np.arange(len(part.residuals))
    lags = [each.straight - each.straight.mean() for each in part.curves]
    regressors = [np.ones((1, len(times))), *lags][: len(REGRESSORS)]
    tests = (
        Probe(directions, share * REGRESSORS[k], [k])
        for k, regressor in enumerate(regressors)
        for directions, share in Change(times, regressor).tests()
    )
    family = Family(tests, part.basis, len(regressors))
    flips = family.under_flips(residuals)
    null = resample(flips, n_resamples, len(times), rng, workers, least=BLOCK).max(axis=1)
    # A model that misses something leaves scores that agree for a while, as flipped signs don't.
    inflation = max(_inflation(each[0] * residuals) for each in regressors)
    evidence = family.observed(residuals, slowness(part.table.target), inflation)[0]
    changes = [
        Change(times, each) for each in (regressors[evidence.argmax()], np.vstack(regressors))
    ]
    best = max((explain(each, residuals, part.basis) for each in changes), key=lambda e: e.merit)
    return Drift(np.append(evidence.max(), null), False, best.form.row or 0)


def _inflation(scores: Floats) -> float:
    """The long-run variance over the plain one, from differences so that a change adds little."""
    count = round(len(scores) ** (2 / 3))
    means = bin_means(scores, np.arange(len(scores)) * count // len(scores))
    ratio = np.mean(np.diff(means) ** 2) / 2 * len(scores) / count / (np.mean(scores**2) or 1)
    return float(ratio) if ratio > CORRELATED else 1.0
