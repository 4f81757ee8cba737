"""Any statistic of a series and a model, against replicates of a null."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from lagspace.bootstrap.nulls import (
    DIVERGING,
    HYPOTHESES,
    OF_RESIDUALS,
    OF_SERIES,
    Null,
    Replicates,
)
from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.tables import Significance, StatisticTest
from lagspace.models.candidate import Candidate, as_candidate
from lagspace.probability.indicator import (
    EXACT_FIT,
    Condition,
    Indicator,
    Sample,
    named,
    usable_rows,
)
from lagspace.probability.plan import Plan, indicator_values
from lagspace.results.result import undecided
from lagspace.runtime.arguments import MAX_RESAMPLES, one_of, whole
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.runtime.workers import checkpoint
from lagspace.series.blemishes import dithered, rounding_step
from lagspace.series.lags import own_lags
from lagspace.series.recording import Recording, read
from lagspace.series.scale import is_affine, is_exact

Statistic: TypeAlias = str | Indicator | Callable[[Any, Any], float]


def significance(
    x: SeriesLike,
    model: Any,
    statistics: Statistic | Sequence[Statistic] | Mapping[str, Statistic],
    *,
    mu: float = 0.4,
    null: str = "recursive",
    n_resamples: int = 1000,
    exog: Any = None,
    dither: bool = True,
    delay: int = 1,
    theiler: int = 0,
    rng: Seed = None,
    workers: Workers = 1,
) -> Significance:
    """Set statistics beside their values on replicates of a null, as in the paper's Tables I-III.

    Each p-value is for its own statistic alone. For one verdict over many lags, use `check`.

    Parameters
    ----------
    x : series
    model : object or None
        Anything that `check` takes. `AR` and `Polynomial` are refitted on each replicate.
    statistics : str, sequence or mapping
        Names: ``"phi"``, ``"omitted"``, ``"xi1"``, ``"rho2"``, ``"delta1"``,
        ``"residual_delta1"`` and so on. Or a mapping from your own names to an `Indicator` or a
        ``function(x, fitted)``.
    mu : float
        The radius, in standard deviations.
    null : {"recursive", "fixed", "wild", "shuffle", "phase", "iaaft"}
        The first three build a replicate from the model: fed its own output and shuffled
        residuals (equation 11); on the observed lags with shuffled residuals; or on the observed
        lags with the residuals' signs flipped. The others are surrogates of the series itself,
        and allow ``model=None``.
    n_resamples : int
    exog : mapping or DataFrame, optional
        The drivers that the model reads.
    dither : bool
        Spread rounded data over its rounding cells, where the null's replicates aren't rounded.
    delay : int
        The spacing of the lags that a δ conditions on.
    theiler, rng, workers
        See :doc:`/conventions`.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon_sum(512, rng=0)
    >>> found = ls.significance(x, ls.AR(6), ["rho1", "xi1"], rng=0)
    >>> found["rho1"].pvalue < 0.01
    True
    """
    null = one_of("null", null, HYPOTHESES)
    n_resamples = whole("n_resamples", n_resamples, least=2, most=MAX_RESAMPLES)
    theiler = whole("theiler", theiler, least=0)
    generator, recording = np.random.default_rng(rng), read(x, exog)
    candidate = None if model is None else as_candidate(model, recording)
    lags = [lag for lag in candidate.lags if isinstance(lag, int)] if candidate else []
    wanted = _by_name(statistics, lags or own_lags(3, delay), delay)
    indicators = {name: each for name, each in wanted.items() if isinstance(each, Indicator)}
    functions = {name: each for name, each in wanted.items() if name not in indicators}
    plan = Plan(each.events(mu) for each in indicators.values())

    hypothesis = _fitted_null(null, recording, candidate, plan)
    step = 0.0
    if dither and null not in ("shuffle", "iaaft"):  # these two keep the rounded values
        observed = recording.values[hypothesis.rows]
        step = rounding_step(observed, float(np.std(observed - hypothesis.predictions)))
    if step:
        recording = replace(recording, values=dithered(recording.values, step, generator))
        # Any other model keeps its predictions, which may be held out only for the true values.
        refit = hypothesis.refitted
        hypothesis = (
            _fitted_null(null, recording, candidate, plan)
            if refit
            else replace(hypothesis, recording=recording)
        )

    fitted = recording.spread(hypothesis.predictions, hypothesis.rows)
    rows = hypothesis.rows
    if indicators:
        rows = usable_rows(plan.conditions, recording, fitted, theiler)
    scorer = _Scorer(hypothesis, plan, [*functions.values()], rows, theiler, model is not None)
    statistic = scorer.score(Replicates(recording.values[np.newaxis], fitted))[0]
    # With fewer replicates in a block, numpy would keep the GIL while it refits them.
    outcomes = resample(
        scorer, n_resamples, len(recording.values), generator, workers, values=2**16
    )
    redrawn = int(outcomes[:, -1].sum())
    if redrawn > n_resamples:
        raise ValueError(DIVERGING)

    tests = {}
    for k, name in enumerate([*indicators, *functions]):
        idle = name in indicators and _is_idle(indicators[name], recording, fitted, rows)
        tests[name] = StatisticTest.of(float(statistic[k]), outcomes[:, k].copy())
        if idle:
            tests[name] = replace(tests[name], sigma=np.nan, pvalue=np.nan)
    if unknown := [name for name, test in tests.items() if np.isnan(test.pvalue)]:
        undecided(
            f"No p-value for {', '.join(unknown)}. Either no pair is close at this mu, every "
            "replicate gives the same value, or the prediction is affine in that lag alone, "
            "which makes ξ untestable."
        )
    return Significance(
        {name: tests[name] for name in wanted},
        null,
        candidate.name if candidate else None,
        hypothesis.refitted,
        n_resamples,
        redrawn,
        step,
        len(rows),
    )


@dataclass(frozen=True)
class _Scorer:
    null: Null
    plan: Plan[Condition]
    functions: Sequence[Callable[[Any, Any], float]]
    rows: Integers
    theiler: int
    has_model: bool

    def __call__(self, generator: np.random.Generator, size: int) -> Floats:
        """The statistics of new replicates. A last column sums to the number redrawn."""
        replicates = self.null.draw(generator, size)
        return np.column_stack([self.score(replicates), np.eye(size, 1) * replicates.redrawn])

    def score(self, replicates: Replicates) -> Floats:
        recording, (x, fitted, past, _) = self.null.recording, replicates
        scores = [np.empty((len(x), 0))]
        if self.plan.conditions:
            sample = Sample(x, fitted, self.rows, past)
            counts = self.plan.count(sample.column, self.rows, self.theiler, recording.clock)
            scores.append(np.broadcast_to(indicator_values(counts), (len(x), counts.shape[1])))
        for function in self.functions:
            pairs = zip(x, np.broadcast_to(fitted, x.shape), strict=True)
            scores.append(np.array([self._apply(function, *pair) for pair in pairs]))
        return np.column_stack(scores)

    def _apply(self, function: Callable[[Any, Any], float], x: Floats, fitted: Floats) -> float:
        checkpoint()
        restore = self.null.recording.restore
        return float(function(restore(x), restore(fitted) if self.has_model else None))


def _by_name(
    statistics: Any, lags: Sequence[int], delay: int
) -> dict[str, Callable[[Any, Any], float]]:
    if not isinstance(statistics, Mapping):
        listed = [statistics] if isinstance(statistics, str) or callable(statistics) else statistics
        statistics = {}
        for k, each in enumerate(listed, 1):
            name = each if isinstance(each, str) else getattr(each, "__name__", "")
            usable = name is each or (name.isidentifier() and name not in statistics)
            statistics[name if usable else f"statistic{k}"] = each
    if not statistics:
        raise ValueError("statistics is empty; name at least one, such as 'rho1'.")
    return {
        name: each if callable(each) else named(each, lags, whole("delay", delay))
        for name, each in statistics.items()
    }


def _fitted_null(
    kind: str, recording: Recording, candidate: Candidate | None, plan: Plan[Condition]
) -> Null:
    if candidate is None:
        if kind not in OF_SERIES:
            raise ValueError(f"null={kind!r} needs a model; without one, use {[*OF_SERIES]}.")
        if any(condition.source != "x" for condition in plan.conditions):
            raise ValueError("Statistics of f or r need a model; without one, use 'delta1' etc.")
        rows = recording.rows(())
        return Null(kind, recording, None, False, rows, np.zeros(len(rows)))
    if candidate.model is None and kind not in OF_RESIDUALS:
        raise ValueError(
            f"null={kind!r} needs a model that can predict new series, but only the predictions "
            f"of {candidate.name} are known. Use null='fixed' or null='wild'."
        )
    least = candidate.model.least_rows if candidate.model else 3
    rows = recording.rows(candidate.lags, *candidate.needed, least=least)
    model, predictions = candidate.fit(recording, rows)
    if is_exact(recording.values[rows] - predictions, recording.values[rows]):
        raise ValueError(f"{EXACT_FIT}, so there is nothing to resample or to test.")
    return Null(kind, recording, model, candidate.refitted, rows, predictions)


def _is_idle(indicator: Indicator, recording: Recording, fitted: Floats, rows: Integers) -> bool:
    """Whether the extra column only repeats f, as lag 1 does for an AR(1)."""
    if "f" not in indicator.given or indicator.mu is not None:
        return False
    return all(
        source == "x" and is_affine(fitted[rows], recording.values[rows - lag])
        for source, lag, _ in indicator.events(1)[2]
    )
