"""What comes next: the public forecaster."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from lagspace import defaults
from lagspace.forecasting.analogues import Analogues
from lagspace.forecasting.contexts import RECENT, Engine
from lagspace.forecasting.ensemble import Ensemble
from lagspace.forecasting.forecast import Forecast
from lagspace.forecasting.library import Coordinates, Library
from lagspace.forecasting.warp import evening_warp
from lagspace.models.polynomial import ar_by_aic
from lagspace.reconstruction.directions import Space
from lagspace.reconstruction.space import optimize_space
from lagspace.runtime.arguments import MAX_HORIZON, check_choice, check_integer
from lagspace.runtime.options import check_option
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats, Lags, Seed, SeriesLike, Workers
from lagspace.runtime.workers import without_pool
from lagspace.series.calendar import following
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, consecutive, own_lags
from lagspace.series.recording import Recording
from lagspace.series.scale import require_variation

#: The numbers of lags that the default tries.
DIMENSIONS = (1, 2, 3, 4, 6, 8, 12, 16)
ROWS_A_LAG = 25
MAX_ROWS, LEAST_ROWS = 50_000, 20
MAX_PATH_STEPS = 10_000_000


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Forecasts from the futures of similar pasts.

    By default, for each horizon, it averages the few methods that did best on the training data
    with each origin's own stretch of time left out: local planes and Gaussian processes in 1 to
    16 lags, direct or iterated, and the linear AR.

    Parameters
    ----------
    horizon : int
        How many steps ahead.
    method : {"auto", "paper", "linear"}
        "paper" follows a random neighbour within `mu`, one step at a time, along `n_paths`
        paths. "linear" is the AR alone.
    lags : int or sequence of int, optional
        The coordinates. By default they are chosen; for "paper", 4.
    space : Space or True, optional
        Use the directions of an `optimize_space` result instead. True optimises them from
        `lags` on the training data.
    mu : float
        For "paper": the radius, in standard deviations.
    n_paths : int
    delay : int
        The spacing of the lags.
    theiler : int
        While choosing methods, also ignore neighbours this close in time to the origin.
    max_rows : int or None
        On a longer series, neighbours come from this many evenly spread rows.
    rng, workers
        See :doc:`/conventions`. The default method draws no random numbers.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(1005, rng=0)
    >>> forecast = ls.Forecaster(horizon=5).fit(x[:1000]).forecast()
    >>> bool(abs(forecast.mean - x[1000:]).max() < 0.01)
    True
    """

    horizon: int = defaults.HORIZON
    _: KW_ONLY
    method: str = "auto"
    lags: Lags | None = None
    space: Space | bool | None = field(default=None, repr=False)
    mu: float = defaults.SPACE_MU
    n_paths: int = 100
    delay: int = 1
    theiler: int = 0
    max_rows: int | None = MAX_ROWS
    rng: Seed = None
    workers: Workers = 1
    _fitted: tuple[Engine, Recording] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "horizon", check_integer("horizon", self.horizon, most=MAX_HORIZON)
        )
        check_choice("method", self.method, defaults.METHODS)
        check_integer("n_paths", self.n_paths, most=MAX_PATH_STEPS // self.horizon)
        for name in "mu", "delay", "theiler", "max_rows", "workers":
            check_option(name, getattr(self, name))
        own_lags(1 if self.lags is None else self.lags, self.delay)
        if not isinstance(self.space, Space | bool | None):
            raise TypeError(f"space must come from optimize_space, or be True, not {self.space!r}.")

    def fit(self, train: SeriesLike) -> Self:
        """A new forecaster, fitted to `train`. This one is unchanged."""
        recording = as_recording(train, name="train")
        recording.times(consecutive(self.horizon), least=LEAST_ROWS)
        require_variation(recording.present, "The training data")
        given, cap = self._coordinates(recording), self.max_rows
        engine: Engine
        if self.method == "paper":
            library = Library(recording, given or self._plain(defaults.SPACE_LAGS), 1, cap)
            engine = Analogues(library, self.horizon, self.mu, self.n_paths)
        else:
            local, linear = self._candidates(recording, given)
            engine = Ensemble(
                recording, local, linear, self.horizon, self.theiler, cap, self.workers
            )
        return replace(self, workers=without_pool(self.workers), _fitted=(engine, recording))

    def forecast(self, history: SeriesLike = None) -> Forecast:
        """The `horizon` values after `history`, which by default is the training series.

        Gaps among the last few values are bridged by a straight line, and the result says so.
        """
        engine, training = self._state()
        recording = as_recording(
            training if history is None else history, name="history", vary=False
        )
        trial, index = recording.places[-1], recording.indexes[-1]
        values = recording.values[trial[0] :] if len(trial) else np.empty(0)
        context, bridged = _context(values, engine.window)
        outlook = engine.forecast(context[np.newaxis], spawned(self.rng))
        mean, ahead = outlook.mean[0], following(index, self.horizon)
        shown = slice(-max(100, 5 * self.horizon), None)
        times = np.arange(len(trial)) if ahead is None else index
        return Forecast(
            mean=mean if ahead is None else pd.Series(mean, ahead, name="forecast"),
            recipes=dict(enumerate(engine.recipes, 1)),
            empty=int(outlook.empty[0]),
            bridged=bridged,
            rows=min(len(training.present), self.max_rows or len(training.present)),
            available_rows=len(training.present),
            outcomes=outlook.paths(0),
            history=pd.Series(recording.values[trial], times).iloc[shown],
        )

    @property
    def engine(self) -> Engine:
        """What `backtest` runs from many origins.

        :meta private:
        """
        return self._state()[0]

    def _state(self) -> tuple[Engine, Recording]:
        if self._fitted is None:
            raise ValueError("This Forecaster is not fitted; use forecaster.fit(train).forecast().")
        return self._fitted

    def _plain(self, lags: Lags) -> Coordinates:
        return Coordinates(_steps(own_lags(lags, self.delay)))

    def _candidates(
        self, recording: Recording, given: Coordinates | None
    ) -> tuple[list[Coordinates], list[Coordinates]]:
        """The coordinates to try local fits in, and those of the linear ARs."""
        linear = Coordinates(_steps(ar_by_aic(recording, self.delay).inputs))
        if self.method == "linear":
            return [], [given or linear]
        if given:
            return [given], [linear]
        # More lags than this would lose most rows to gaps, or win only by chance.
        affordable = min(recording.affordable(self.delay) / 2, len(recording.present) / ROWS_A_LAG)
        local = [self._plain(count) for count in DIMENSIONS if count <= max(affordable, 1)]
        if (warp := evening_warp(recording.present)) is None:
            return local, [linear]
        warped = recording.including({SERIES: warp.forward(recording.values)})
        order = _steps(ar_by_aic(warped, self.delay).inputs)
        return local + [replace(each, warp=warp) for each in local], [
            linear,
            Coordinates(order, warp=warp),
        ]

    def _coordinates(self, recording: Recording) -> Coordinates | None:
        space = self.space
        if space is True:
            terms = defaults.SPACE_LAGS if self.lags is None else self.lags
            space = optimize_space(
                recording, terms, mu=self.mu, delay=self.delay, rng=self.rng, workers=self.workers
            )
        if not isinstance(space, Space):
            return None if self.lags is None else self._plain(self.lags)
        if not space.n_directions:
            raise ValueError(
                "The space has no useful direction; leave out space to use plain lags."
            )
        return Coordinates(_steps(own_lags(space.terms.lags, name="The space's lags")), space)


def _steps(lags: tuple[Lag, ...]) -> tuple[int, ...]:
    return tuple(lag.steps for lag in lags)


def _context(values: Floats, window: int) -> tuple[Floats, int]:
    """The last `window` values, latest first, and how many of them had to be bridged."""
    if len(values) < window:
        raise ValueError(f"history is too short: it needs {window} values, and has {len(values)}.")
    if np.isnan(values[-1]):
        raise ValueError(
            "history ends in a gap; cut it at its last value, and forecast from there."
        )
    context = np.append(values[: -window - RECENT - 1 : -1], np.full(RECENT, np.nan))[
        : window + RECENT
    ]
    known, missing = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(context[:window]))
    context[missing] = np.interp(len(values) - 1 - missing, known, values[known])
    return context, len(missing)
