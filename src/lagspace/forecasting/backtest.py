"""Forecasts from many origins, each knowing nothing of what came after it."""

from dataclasses import field, replace
from functools import partial

import numpy as np
import pandas as pd

from lagspace.forecasting.contexts import Engine, contexts_at, futures_at, rms
from lagspace.forecasting.forecaster import Forecaster
from lagspace.reconstruction.directions import Space
from lagspace.reconstruction.space import optimize_space
from lagspace.results.axes import BLUE, GREEN, GREY, ORANGE, Axes, labelled, legend
from lagspace.results.result import Result, result
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import spawned, streams
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.runtime.workers import run, spans
from lagspace.series.inputs import as_recording
from lagspace.series.lags import consecutive
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly

TRAINING_SHARE = 0.7
MAX_FORECASTS = 10_000_000
#: Origins times steps in a task.
TASK_STEPS = 1024
BASELINES = {"linear": "the linear AR", "last": "the last value", "mean": "the mean"}


@result
class Backtest(Result):
    """How forecasts fared. Mappings are by horizon."""

    rmse: dict[int, float]
    #: The share of values inside the `level` interval.
    coverage: dict[int, float]
    #: The paper's P(abs(error) < ε), with ε = mu standard deviations of the training part.
    hit_rate: dict[int, float]
    #: The RMSE of "linear" (an AR), "last" (the last value) and "mean", at the same origins.
    baselines: dict[str, dict[int, float]]
    level: float
    mu: float
    #: The training part's length, and the number of origins after it.
    training: int
    n_origins: int
    #: How many steps found no near neighbour, and fell back on the nearest points.
    empty: int
    #: (origin, horizon): what was forecast, and what happened.
    forecasts: Floats = field(repr=False)
    observed: Floats = field(repr=False)
    #: The position of each origin's first forecast value.
    origins: Integers = field(repr=False)

    @property
    def conclusion(self) -> str:
        """The finding, in one sentence."""
        rival = min(self.baselines, key=lambda name: self.baselines[name][1])
        return (
            f"One step ahead the error is {self.rmse[1]:.3g}, against "
            f"{self.baselines[rival][1]:.3g} for {BASELINES[rival]}, the best baseline."
        )

    @property
    def details(self) -> list[str]:
        """How far the skill lasts, and what it was measured on."""
        useless = [h for h, error in self.rmse.items() if error >= self.baselines["mean"][h]]
        skill = "The forecasts beat the mean at every horizon."
        if useless:
            skill = f"At step {useless[0]} the forecasts are no better than the mean."
        lines = [
            skill,
            f"Fitted on the first {self.training:,} points, then run from {self.n_origins:,} later "
            f"origins. coverage is of the {self.level:.0%} interval; hit_rate is the share within "
            f"{self.mu:g} standard deviations; the last columns are the baselines' errors.",
        ]
        if self.empty:
            lines.append(
                f"Steps that found no near neighbour, and took the nearest: {self.empty:,}."
            )
        return lines

    def to_frame(self) -> pd.DataFrame:
        """A row for each horizon."""
        own = {"rmse": self.rmse, "coverage": self.coverage, "hit_rate": self.hit_rate}
        return pd.DataFrame(own | self.baselines).rename_axis("horizon")

    def plot(self, ax: Axes | None = None) -> Axes:
        """The error by horizon, beside the baselines'."""
        ax = labelled(ax, "Error by horizon", "steps ahead", "root mean square error", whole_x=True)
        frame = self.to_frame()
        ax.plot(frame["rmse"], "o-", color=BLUE, markersize=4, label="forecast")
        for (name, label), color in zip(BASELINES.items(), (ORANGE, GREEN, GREY), strict=True):
            ax.plot(frame[name], ".--", color=color, label=label)
        ax.set_ylim(bottom=0)
        return legend(ax)


@checks_options
def backtest(
    x: SeriesLike,
    forecaster: Forecaster | None = None,
    *,
    start: int | None = None,
    n_origins: int = 1000,
    level: float = 0.9,
    mu: float = 0.05,
    rng: Seed = None,
    workers: Workers = 1,
) -> Backtest:
    """Score a forecaster on the later part of a series, beside three baselines.

    The forecaster is fitted afresh on the first part alone, even if it was fitted already. So
    is its space.

    Parameters
    ----------
    x : series
    forecaster : Forecaster, optional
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

    Examples
    --------
    >>> import lagspace as ls
    >>> found = ls.backtest(ls.datasets.lorenz(2000, rng=0), ls.Forecaster(horizon=5))
    >>> found.rmse[5] < 0.1 * found.baselines["linear"][5]
    True
    """
    if not isinstance(forecaster := forecaster or Forecaster(), Forecaster):
        raise TypeError(f"forecaster must be a Forecaster, not {forecaster!r}.")
    horizon = forecaster.horizon
    n_origins = check_integer("n_origins", n_origins, most=MAX_FORECASTS // horizon)
    space_seed, fit_seed, path_seed = streams(forecaster.rng if rng is None else rng, 3)
    workers = forecaster.workers if workers == 1 else workers
    recording = as_recording(x)
    training, cut = _training_part(recording, start, horizon)
    space = _reoptimized(forecaster.space, training, space_seed, workers)
    engine = replace(forecaster, space=space, rng=fit_seed, workers=workers).fit(training).engine
    linear = Forecaster(horizon, method="linear", delay=forecaster.delay).fit(training).engine

    window = max(engine.window, linear.window)
    times = recording.times(consecutive(window))
    times = times[times >= cut]
    if not len(times):
        raise ValueError(f"No origin after start has {window} values before it without a gap.")
    times = times[evenly(len(times), n_origins)]
    contexts, observed = (
        contexts_at(recording, times, window),
        futures_at(recording, times, horizon),
    )
    blocks = [contexts[span] for span in spans(len(times), max(TASK_STEPS // horizon, 8))]
    tasks = list(zip(blocks, streams(path_seed, len(blocks)), strict=True))
    outlooks, empty = zip(
        *run(partial(_forecast, engine, level), tasks, workers, "Forecasting"), strict=True
    )
    mean, low, high = np.concatenate(outlooks, axis=1)

    def share(hits: Floats) -> dict[int, float]:
        return _by_horizon(rms(np.where(np.isnan(observed), np.nan, hits)) ** 2)

    rivals = {
        "linear": linear.forecast(contexts, spawned(0)).mean,
        "last": contexts[:, :1],
        "mean": training.present.mean(),
    }
    return Backtest(
        rmse=_by_horizon(rms(mean - observed)),
        coverage=share((low <= observed) & (observed <= high)),
        hit_rate=share(np.abs(mean - observed) < mu * training.scale),
        baselines={name: _by_horizon(rms(rival - observed)) for name, rival in rivals.items()},
        level=level,
        mu=mu,
        training=sum(map(len, training.places)),
        n_origins=len(times),
        empty=sum(empty),
        forecasts=mean,
        observed=observed,
        origins=np.concatenate(recording.places).searchsorted(times),
    )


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
    engine: Engine, level: float, task: tuple[Floats, np.random.SeedSequence]
) -> tuple[Floats, int]:
    outlook = engine.forecast(task[0], np.random.default_rng(task[1]))
    return np.stack([outlook.mean, *outlook.interval(level)]), int(outlook.empty.sum())


def _by_horizon(values: Floats) -> dict[int, float]:
    return dict(enumerate(values.tolist(), 1))
