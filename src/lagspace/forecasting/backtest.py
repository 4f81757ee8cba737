"""Forecasts from many origins, each knowing nothing of what came after it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lagspace import defaults
from lagspace.forecasting.forecaster import Forecaster
from lagspace.forecasting.origins import ALWAYS, Origins, rms
from lagspace.forecasting.outlook import Engine
from lagspace.forecasting.scores import SIGNIFICANCE, Backtest, advantage
from lagspace.forecasting.wild import tamed
from lagspace.models.model import Model
from lagspace.reconstruction.directions import Space
from lagspace.reconstruction.space import optimize_space
from lagspace.runtime.arguments import MAX_HORIZON, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import spawned, streams
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.runtime.workers import run, spans
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, reach
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

TRAINING_SHARE = 0.7
MAX_FORECASTS = 10_000_000
#: The most origins in a task, and the most origins times steps.
TASK_ORIGINS, TASK_STEPS = 250, 2**15

Competitor = Forecaster | Model


@checks_options
def backtest(
    x: SeriesLike,
    forecaster: Competitor | Mapping[str, Competitor] | None = None,
    *,
    exog: Any = None,
    known: Sequence[str] | str = (),
    horizon: int | None = None,
    start: int | None = None,
    n_origins: int = 1000,
    level: float = 0.9,
    mu: float = 0.05,
    rng: Seed = None,
    workers: Workers = 1,
) -> Backtest:
    """Score one forecaster, or compare several, on the later part of a series.

    Each is fitted afresh on the first part alone, even if it was fitted already. So is its model
    or space. All then forecast from the same origins, beside three baselines.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    forecaster : Forecaster, Model, or a mapping of names to either, optional
        By default, ``Forecaster()``.
    exog : mapping or DataFrame, optional
        Drivers. A forecast sees them only up to its origin, unless they are `known`.
    known : sequence of str
        The drivers whose future is known at each origin, as a timetable's is.
    horizon : int, optional
        How many steps are scored. By default, the shortest of the forecasters' horizons; or 10,
        if only models are given.
    start : int, optional
        The length of the training part. By default, 70% of the series.
    n_origins : int
        At most this many origins, evenly spread over the rest.
    level : float
        Of the intervals whose coverage is measured.
    mu : float
        A hit is an error below this many standard deviations.
    rng, workers
        See :doc:`/conventions`. By default, the forecaster's own.

    Returns
    -------
    Backtest
        By horizon, the `rmse`, `coverage` and `hit_rate`; and the `winner`, if one is clear.

    Notes
    -----
    A forecast beats another if the mean over origins of their difference in squared error is
    significant at 5% (Diebold and Mariano, 1995). Its variance allows for overlapping forecasts
    (Lazarus and others, 2018).

    References
    ----------
    Diebold and Mariano (1995). Comparing predictive accuracy. Journal of Business &
    Economic Statistics 13, 253-263.

    Lazarus, Lewis, Stock and Watson (2018). HAR inference: recommendations for practice.
    Journal of Business & Economic Statistics 36, 541-559.

    Examples
    --------
    >>> import lagspace as ls
    >>> found = ls.backtest(ls.datasets.lorenz(2000, rng=0), ls.Forecaster(horizon=5))
    >>> found.rmse[5] < 0.1 * found.baselines["linear"][5]
    True
    """
    entrants, horizon = _entrants(forecaster, horizon)
    n_origins = check_integer("n_origins", n_origins, most=MAX_FORECASTS // horizon)
    recording = as_recording(x, exog)
    ahead = dict.fromkeys([known] if isinstance(known, str) else known, ALWAYS)
    for name in ahead:
        recording.channel(name)
    training, cut = _training_part(recording, start, horizon)
    first = next(iter(entrants.values()))
    space_seed, fit_seed, path_seed = streams(first.rng if rng is None else rng, 3)
    workers = first.workers if workers == 1 else workers
    engines = {}
    for name, each in entrants.items():
        space = _reoptimized(each.space, training, space_seed, workers)
        unfitted = replace(each, horizon=horizon, space=space, rng=fit_seed, workers=workers)
        engines[name] = unfitted.prepared(training).engine(ahead)
    alone = replace(training, channels={SERIES: training.values})
    linear = Forecaster(horizon, method="linear", delay=first.delay).prepared(alone).engine({})

    training = tamed(training, training)
    recording = recording.including({SERIES: np.append(training.values, recording.values[cut:])})
    origins = Origins(recording, _times(recording, cut, [*engines.values(), linear]), ahead)
    origins = origins.take(evenly(len(origins), n_origins))
    observed = origins.after(horizon)
    parts = spans(len(origins), int(np.clip(TASK_STEPS // horizon, 8, TASK_ORIGINS)))
    tasks = list(zip(parts, streams(path_seed, len(parts)), strict=True))
    made = {
        name: run(partial(_forecast, engine, origins, level), tasks, workers, "Forecasting")
        for name, engine in engines.items()
    }
    outlooks = {name: np.hstack([part for part, _ in each]) for name, each in made.items()}
    errors = {name: each[0] - observed for name, each in outlooks.items()}
    sizes = np.array([rms(each) for each in errors.values()]) ** 2
    best = [*errors][np.nansum(sizes / (sizes.sum(axis=0) + 1e-300), axis=1).argmin()]
    mean, low, high = outlooks[best]
    baselines = {
        "linear": linear.forecast(origins, spawned(0)).mean - observed,
        "last": origins.before(1) - observed,
        "mean": training.present.mean() - observed,
    }
    density = len(origins) / (np.ptp(origins.times) + 1)

    def share(hits: Floats) -> dict[int, float]:
        return _by_horizon(rms(np.where(np.isnan(observed), np.nan, hits)) ** 2)

    def against(rival: Floats, steps: slice) -> float:
        return advantage(errors[best][:, steps], rival[:, steps], steps.stop * density)

    pvalues = {name: against(each, slice(horizon)) for name, each in errors.items() if name != best}
    return Backtest(
        rmse=_by_horizon(rms(errors[best])),
        coverage=share((low <= observed) & (observed <= high)),
        hit_rate=share(np.abs(errors[best]) < mu * training.scale),
        baselines={name: _by_horizon(rms(each)) for name, each in baselines.items()},
        baseline_pvalues={
            name: {h: against(each, slice(h - 1, h)) for h in range(1, horizon + 1)}
            for name, each in baselines.items()
        },
        competitors={name: _by_horizon(rms(each)) for name, each in errors.items()},
        best=best,
        pvalues=pvalues,
        winner=best if max(pvalues.values(), default=1) < SIGNIFICANCE else None,
        level=level,
        mu=mu,
        training=sum(map(len, training.places)),
        n_origins=len(origins),
        empty=sum(empty for _, empty in made[best]),
        fallback=engines[best].fallback,
        forecasts=mean,
        observed=observed,
        origins=np.concatenate(recording.places).searchsorted(origins.times),
    )


def _entrants(given: Any, horizon: int | None) -> tuple[dict[str, Forecaster], int]:
    """The competitors as forecasters, by name, and the horizon that they share."""
    lone = Forecaster() if given is None else given
    named = given if isinstance(given, Mapping) and given else {"forecast": lone}
    for each in named.values():
        if not isinstance(each, Competitor):
            raise TypeError(
                f"forecaster must be a Forecaster, a model or a dict of them, not {each!r}."
            )
    if horizon is None:
        own = [each.horizon for each in named.values() if isinstance(each, Forecaster)]
        horizon = min(own, default=defaults.HORIZON)
    entrants = {
        str(name): Forecaster(model=each) if isinstance(each, Model) else each
        for name, each in named.items()
    }
    return entrants, check_integer("horizon", horizon, most=MAX_HORIZON)


def _times(recording: Recording, cut: int, engines: Sequence[Engine]) -> Integers:
    """The times from `cut` on at which every engine has what it reads."""
    lags = {Lag(SERIES, 1), *(lag for engine in engines for lag in engine.inputs)}
    times = recording.predictable([Lag(SERIES, 0), *lags])
    if not len(times := times[times >= cut]):
        raise ValueError(f"No origin after start has {reach(lags)} values before it without a gap.")
    return times


def _training_part(recording: Recording, start: int | None, horizon: int) -> tuple[Recording, int]:
    """The first `start` samples, and the time at which the rest begin."""
    times = np.concatenate(recording.places)
    start = int(TRAINING_SHARE * len(times)) if start is None else check_integer("start", start)
    if start + horizon > len(times):
        raise ValueError(
            f"x is too short: {start} points to train on and a horizon of {horizon} need "
            f"{start + horizon}, and it has {len(times)}. Lower start or the horizon."
        )
    cut = int(times[start])
    return recording.before(cut), cut


def _reoptimized(
    space: Space | bool | None, training: Recording, rng: Seed, workers: Workers
) -> Space | bool | None:
    """A space of the same form from the training part, as there is no knowing what it has seen."""
    if not isinstance(space, Space):
        return space
    return optimize_space(
        training,
        space.terms,
        n_directions=space.n_directions or None,
        mu=space.mu,
        joint=space.joint,
        theiler=space.theiler,
        rng=rng,
        workers=workers,
    )


def _forecast(
    engine: Engine, origins: Origins, level: float, task: tuple[slice, np.random.SeedSequence]
) -> tuple[Floats, int]:
    outlook = engine.forecast(origins.take(task[0]), np.random.default_rng(task[1]))
    return np.stack([outlook.mean, *outlook.interval(level)]), int(outlook.empty.sum())


def _by_horizon(values: Floats) -> dict[int, float]:
    return dict(enumerate(values.tolist(), 1))
