"""Any statistic of a series and a model, against replicates of a null."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from lagspace.bootstrap.nulls import DIVERGING, NULLS, Null, Replicates
from lagspace.bootstrap.resample import resample
from lagspace.bootstrap.tables import ALTERNATIVES, Significance, summarize
from lagspace.models.candidate import Candidate, as_candidate, shared_times
from lagspace.models.model import Assessment
from lagspace.probability.events import F, named
from lagspace.probability.indicator import (
    EXACT_FIT,
    Condition,
    Indicator,
    Sample,
    usable_times,
    within,
)
from lagspace.probability.plan import Events, Plan, indicator_values
from lagspace.results.result import undecided
from lagspace.runtime.arguments import check_choice, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.runtime.workers import checkpoint
from lagspace.series.artifacts import dithered, rounding_step
from lagspace.series.inputs import as_recording
from lagspace.series.lags import FITTED, SERIES, consecutive
from lagspace.series.recording import Recording
from lagspace.series.scale import is_affine, is_exact

Statistic: TypeAlias = str | Indicator | Callable[[Any, Any], float]


@checks_options
def significance(
    x: SeriesLike,
    model: Any,
    statistics: Statistic | Sequence[Statistic] | Mapping[str, Statistic],
    *,
    mu: float = 0.4,
    null: str = "recursive",
    alternative: str | None = None,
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
        One series, or a list of trials.
    model : object or None
        Anything that `check` takes. `AR` and `Polynomial` are refitted on each replicate. For
        a model of log(x) or sqrt(x), the replicates and statistics are on that scale.
    statistics : str, sequence or mapping
        Names: ``"phi"``, ``"omitted"``, ``"xi1"``, ``"rho2"``, ``"delta1"``,
        ``"residual_delta1"``, ``"rho_rain[2]"`` for a driver, and so on. Or a mapping from your
        own names to an `Indicator` or a ``function(x, fitted)``. ``"omitted"`` adds the model's
        lags, or three if they are not known.
    mu : float
        The radius, in standard deviations.
    null : {"recursive", "fixed", "wild", "shuffle", "phase", "iaaft"}
        The first three build a replicate from the model: fed its own output and shuffled
        residuals (equation 11); on the observed lags with shuffled residuals; or on the observed
        lags with the residuals' signs flipped. The others are surrogates of the series itself,
        and allow ``model=None``.
    alternative : {"greater", "less", "two-sided"}, optional
        Which side of the replicates counts against the null. By default an indicator is tested
        for being high, and a function of your own on both sides.
    n_resamples : int
        The number of replicates.
    exog : mapping or DataFrame, optional
        The drivers that the model or the statistics read. Every null keeps them as observed.
    dither : bool
        Spread rounded data over its rounding cells, where the null's replicates aren't rounded.
    delay : int
        The spacing of the lags that a δ conditions on.
    theiler, rng, workers
        The Theiler window, the seed, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Significance
        A mapping from each statistic's name to its `StatisticTest`.

    Notes
    -----
    For a statistic S, Σ = (S - mean) / sd over the replicates, and the p-value is
    (1 + the replicates at or above S) / (1 + the replicates). For "less" it counts those at or
    below, and for "two-sided" it is twice the smaller of the two, as in scipy.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, equations 11 and 12.

    Theiler et al. (1992), Physica D 58, 77-94, for ``"phase"``.

    Schreiber and Schmitz (1996), Physical Review Letters 77, 635-638, for ``"iaaft"``.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon_sum(512, rng=0)
    >>> found = ls.significance(x, ls.AR(6), ["rho1", "xi1"], rng=0)
    >>> found["rho1"].pvalue < 0.01
    True
    """
    kind, recording = NULLS[check_choice("null", null, NULLS)], as_recording(x, exog)
    check_integer("n_resamples", n_resamples, least=2)
    if alternative is not None:
        check_choice("alternative", alternative, ALTERNATIVES)
    dither_seed, replicate_seed = streams(rng, 2)
    candidate = None if model is None else as_candidate(model, recording)
    if candidate is not None:
        candidate, recording = candidate.on_own_scale(recording)
    wanted = _by_name(statistics)
    lags = (candidate.inputs if candidate else ()) or consecutive(3, delay)
    indicators, functions = {}, {}
    for name, each in wanted.items():
        if isinstance(each, Indicator):
            indicators[name] = each.events(mu)
        elif callable(each):
            functions[name] = each
        else:
            indicators[name] = within(named(each, lags, delay), mu)
    plan = Plan(indicators.values())
    _require_model(null, candidate, plan)

    hypothesis, step = _fitted_null(kind, recording, candidate), 0.0
    if dither and not kind.keeps_values:
        step = rounding_step(recording.values[hypothesis.times], float(hypothesis.residuals.std()))
    if step:
        recording = recording.including({SERIES: dithered(recording.values, step, dither_seed)})
        hypothesis = _fitted_null(kind, recording, candidate)

    times, predictions = hypothesis.times, hypothesis.fit.predictions
    recording = recording.including({FITTED: recording.spread(predictions, times)})
    if indicators:
        times = usable_times(plan.conditions, recording, theiler)
    scorer = _Scorer(hypothesis, plan, [*functions.values()], times, theiler, model is not None)
    statistic = scorer.score(Replicates(recording.values[np.newaxis], predictions))[0]
    # With fewer replicates in a block, numpy would keep the GIL while it refits them. Eight
    # share a recursion and a tree, where memory allows.
    length = len(recording.values)
    least = int(np.clip(2**19 // length, 1, 8))
    outcomes = resample(
        scorer, n_resamples, length, replicate_seed, workers, values=2**16, least=least
    )
    redrawn = int(outcomes[:, -1].sum())
    if redrawn > n_resamples:
        raise ValueError(DIVERGING)

    tests = {}
    for k, name in enumerate([*indicators, *functions]):
        side = alternative or ("greater" if name in indicators else "two-sided")
        tests[name] = summarize(float(statistic[k]), outcomes[:, k].copy(), side)
        if name in indicators and _is_redundant(indicators[name], recording, times):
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
        bool(candidate and candidate.refitted),
        n_resamples,
        redrawn,
        step,
        len(times),
    )


@dataclass(frozen=True)
class _Scorer:
    null: Null
    plan: Plan[Condition]
    functions: Sequence[Callable[[Any, Any], float]]
    times: Integers
    theiler: int
    has_model: bool

    def __call__(self, generator: np.random.Generator, size: int) -> Floats:
        """The statistics of new replicates. A last column sums to the number redrawn."""
        replicates = self.null.draw(generator, size)
        return np.column_stack([self.score(replicates), np.eye(size, 1) * replicates.redrawn])

    def score(self, replicates: Replicates) -> Floats:
        recording, (x, predictions, held, _) = self.null.recording, replicates
        scores, fitted = [np.empty((len(x), 0))], recording.spread(predictions, self.null.times)
        if self.plan.conditions:
            sample = Sample({**recording.channels, SERIES: x, FITTED: fitted}, self.times, held)
            counts = self.plan.count(sample.column, self.times, self.theiler, recording.clock)
            scores.append(np.broadcast_to(indicator_values(counts), (len(x), counts.shape[1])))
        for function in self.functions:
            pairs = zip(x, np.broadcast_to(fitted, x.shape), strict=True)
            scores.append(np.array([self._apply(function, *pair) for pair in pairs]))
        return np.column_stack(scores)

    def _apply(self, function: Callable[[Any, Any], float], x: Floats, fitted: Floats) -> float:
        checkpoint()
        restore = self.null.recording.restore
        return float(function(restore(x), restore(fitted) if self.has_model else None))


def _by_name(statistics: Any) -> dict[str, Any]:
    if not isinstance(statistics, Mapping):
        listed = [statistics] if isinstance(statistics, str) or callable(statistics) else statistics
        statistics = {}
        for k, each in enumerate(listed, 1):
            name = each if isinstance(each, str) else getattr(each, "__name__", "")
            usable = name is each or (name.isidentifier() and name not in statistics)
            statistics[name if usable else f"statistic{k}"] = each
    if not statistics:
        raise ValueError("statistics is empty; name at least one, such as 'rho1'.")
    return dict(statistics)


def _require_model(null: str, candidate: Candidate | None, plan: Plan[Condition]) -> None:
    if candidate is None and NULLS[null].needs_residuals:
        others = [name for name, kind in NULLS.items() if not kind.needs_residuals]
        raise ValueError(f"null={null!r} needs a model; without one, use {others}.")
    if candidate is None and any(condition.needs_model for condition in plan.conditions):
        raise ValueError("Statistics of f or r need a model; without one, use 'delta1' etc.")
    if candidate and candidate.model is None and NULLS[null].changes_lags:
        raise ValueError(
            f"null={null!r} needs a model that can predict new series, but only the predictions "
            f"of {candidate.name} are known. Use null='fixed' or null='wild'."
        )


def _fitted_null(kind: type[Null], recording: Recording, candidate: Candidate | None) -> Null:
    times = shared_times(recording, [candidate], spare=1) if candidate else recording.times(())
    nothing = Assessment(None, *np.zeros((2, len(times))))
    null = kind(recording, times, candidate.assess(recording, times) if candidate else nothing)
    if candidate and is_exact(null.residuals, recording.values[times]):
        raise ValueError(f"{EXACT_FIT}, so there is nothing to resample or to test.")
    return null


def _is_redundant(events: Events[Condition], recording: Recording, times: Integers) -> bool:
    """Whether the extra columns only repeat f, as lag 1 does for an AR(1)."""
    _, given, extra = events
    return all(
        Condition(F, mu) in given
        and (lag.is_driver or lag.channel == SERIES)
        and is_affine(recording.channel(FITTED)[times], recording.past([lag], times)[:, 0])
        for lag, mu in extra
    )
