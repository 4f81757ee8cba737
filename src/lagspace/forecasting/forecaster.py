"""What comes next: the public forecaster."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from lagspace import defaults
from lagspace.forecasting.analogues import Analogues
from lagspace.forecasting.contest import Contest
from lagspace.forecasting.forecast import Forecast
from lagspace.forecasting.future import as_history, known_future, origin_after
from lagspace.forecasting.library import Coordinates, Library, Training
from lagspace.forecasting.outlook import Engine
from lagspace.forecasting.wild import tamed
from lagspace.models.model import Model
from lagspace.reconstruction.directions import Space
from lagspace.reconstruction.space import optimize_space
from lagspace.runtime.arguments import MAX_HORIZON, MAX_POINTS, check_choice, check_integer
from lagspace.runtime.options import check_option
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Lags, Seed, SeriesLike, Workers
from lagspace.runtime.workers import without_pool
from lagspace.series.calendar import following
from lagspace.series.inputs import as_recording
from lagspace.series.lags import Lag, parse_lags, reach
from lagspace.series.recording import Recording
from lagspace.series.scale import require_variation

MAX_ROWS, LEAST_VALUES = 50_000, 10
MAX_PATH_STEPS = 10_000_000


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Forecasts, with intervals, from whatever mix of methods did best on the training data.

    By default the candidates are local and global Gaussian processes and local planes in 1 to
    48 lags, the linear AR, models of trend, growth and season, and fits to any drivers.

    Parameters
    ----------
    horizon : int
        How many steps ahead. It has no effect on the forecasts of earlier steps.
    model : Model, optional
        Forecast with this model alone, fitted afresh and fed its own predictions.
    method : {"auto", "paper", "linear"}
        "paper" follows a random neighbour within `mu`, one step at a time, along `n_paths`
        paths. "linear" is the AR alone, with any drivers that help it.
    lags : int or sequence, optional
        The coordinates, with ``("name", k)`` for a driver's lag. By default they are chosen; for
        "paper", 4.
    space : Space or True, optional
        Use the directions of an `optimize_space` result instead. True optimises them from
        `lags` on the training data.
    mu : float
        For "paper": the radius, in standard deviations.
    n_paths : int
        For "paper": the number of paths.
    delay : int
        The spacing of the lags.
    theiler : int
        While choosing methods, also ignore neighbours this close in time to the origin.
    max_rows : int or None
        On a longer series, neighbours come from this many evenly spread rows.
    rng, workers
        See :doc:`/conventions`. Only "paper" and ``space=True`` depend on `rng`.

    See Also
    --------
    backtest : Scores a forecaster, or compares several, on data that they have not seen.

    Notes
    -----
    The forecast of step h is Σ w(c, h) f(c, h) over the candidates c. The weights come from
    forward selection with replacement (Caruana and others, 2004) on forecasts from origins in the
    training data, each made without its own stretch of time. :doc:`/forecast` has the details.

    References
    ----------
    Caruana, Niculescu-Mizil, Crew and Ksikes (2004). Ensemble selection from libraries
    of models. Proceedings of the 21st International Conference on Machine Learning.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(1005, rng=0)
    >>> forecast = ls.Forecaster(horizon=5).fit(x[:1000]).forecast()
    >>> bool(abs(forecast.mean - x[1000:]).max() < 0.01)
    True
    """

    horizon: int = defaults.HORIZON
    model: Model | None = None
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
    #: The training data and coordinates; and an engine for each thing that an origin may know.
    _fitted: tuple[Recording, Coordinates | None] | None = field(
        default=None, repr=False, init=False
    )
    _engines: dict[object, Engine] = field(default_factory=dict, repr=False, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "horizon", check_integer("horizon", self.horizon, most=MAX_HORIZON)
        )
        check_choice("method", self.method, defaults.METHODS)
        check_integer("n_paths", self.n_paths, most=MAX_PATH_STEPS // self.horizon)
        for name in "mu", "delay", "theiler", "max_rows", "workers":
            check_option(name, getattr(self, name))
        self._plain(1 if self.lags is None else self.lags)
        if not isinstance(self.space, Space | bool | None):
            raise TypeError(f"space must come from optimize_space, or be True, not {self.space!r}.")
        if not isinstance(self.model, Model | None):
            raise TypeError(f"model must be a lagspace model, such as AR(2), not {self.model!r}.")
        if self.model and (self.method != "auto" or self.lags is not None or self.space):
            raise ValueError("A model has its own lags; leave out method, lags and space.")

    def fit(self, train: SeriesLike, exog: Any = None) -> Self:
        """Choose, fit and weight the candidates.

        Parameters
        ----------
        train : series
            At least 10 values, with or without gaps; or a list of trials.
        exog : mapping or DataFrame, optional
            Drivers, beside `train`. Those that don't help are left out.

        Returns
        -------
        Forecaster
            A new, fitted one. This one is unchanged.
        """
        fitted = self.prepared(as_recording(train, exog, name="train"))
        fitted.engine({})
        object.__setattr__(fitted, "workers", without_pool(self.workers))
        return fitted

    def forecast(
        self, history: SeriesLike = None, exog: Any = None, future: Any = None
    ) -> Forecast:
        """Forecast the `horizon` values after a history.

        Parameters
        ----------
        history : series, optional
            By default, the training series. Gaps among its last few values are bridged by a
            straight line, and the result says so.
        exog : mapping or DataFrame, optional
            The drivers beside `history`.
        future : mapping or DataFrame, optional
            Drivers' values over the horizon, as far as they are known. The rest are forecast,
            and the intervals allow for that. The first call that knows a given set of drivers
            validates the candidates again, knowing as much.

        Returns
        -------
        Forecast
            With `mean`, `interval(level)` and the `recipes` that it was made by.
        """
        training = self._state()[0]
        recording = as_history(training, history, exog)
        trial, index = recording.places[-1], recording.indexes[-1]
        ahead = following(index, self.horizon)
        known = known_future(future, recording, ahead, self.horizon)
        tame = tamed(recording, training)
        origin = origin_after(tame, known, self.horizon)
        length = int(origin.depths[0])
        engine = self.engine(origin.known)
        if length < engine.window:
            engine = self.engine(origin.known, length)
        if length < (needed := reach(engine.inputs)):
            raise ValueError(f"history is too short: it needs {needed} values, and has {length}.")
        outlook = engine.forecast(origin, spawned(self.rng))
        mean, shown = outlook.mean[0], slice(-max(100, 5 * self.horizon), None)
        times = np.arange(len(trial)) if ahead is None else index
        depths = {lag.channel: lag.steps for lag in sorted(engine.inputs)}
        recent = [origin.along(np.arange(-depth, 0), name) for name, depth in depths.items()]
        return Forecast(
            mean=mean if ahead is None else pd.Series(mean, ahead, name="forecast"),
            recipes=dict(enumerate(engine.recipes(origin), 1)),
            empty=int(outlook.empty[0]),
            fallback=engine.fallback,
            wild=len(recording.present) - len(tame.present),
            bridged=sum(int(np.isnan(values).sum()) for values in recent),
            rows=min(len(training.present), self.max_rows or len(training.present)),
            available_rows=len(training.present),
            outcomes=outlook.paths(0),
            history=pd.Series(recording.values[trial], times).iloc[shown],
        )

    def prepared(self, recording: Recording) -> Self:
        """The forecaster with its training data, before any engine is fitted.

        :meta private:
        """
        recording.times((), least=LEAST_VALUES)
        require_variation(recording.present, "The training data")
        if recording.drivers and self.method == "paper":
            raise ValueError('The "paper" method takes no drivers; leave out exog.')
        if given := self._coordinates(recording):
            recording.times(given.lags, least=len(given.lags) + 4)
        prepared = replace(self)
        object.__setattr__(prepared, "_fitted", (recording, given))
        return prepared

    def engine(self, known: Mapping[str, int], history: int = MAX_POINTS) -> Engine:
        """What forecasts from origins that know so many steps of drivers, and so much history.

        :meta private:
        """
        if (key := (frozenset(known.items()), history)) not in self._engines:
            self._engines[key] = self._validated(known, history)
        return self._engines[key]

    def _validated(self, known: Mapping[str, int], history: int) -> Engine:
        training, given = self._state()
        recording = tamed(training, training)
        if self.method == "paper":
            coordinates = given or self._plain(defaults.SPACE_LAGS)
            recording.times(coordinates.lags, least=LEAST_VALUES)
            library = Library(Training(recording, self.max_rows, self.theiler), coordinates)
            return Analogues(library, self.horizon, self.mu, self.n_paths)
        options = self.horizon, self.delay, self.theiler, self.max_rows, self.workers
        contest = Contest(recording, known, history, *options)
        if self.model:
            return contest.of_model(self.model)
        return contest.of_linear(given) if self.method == "linear" else contest.among_all(given)

    def _state(self) -> tuple[Recording, Coordinates | None]:
        if self._fitted is None:
            raise ValueError("This Forecaster is not fitted; use forecaster.fit(train).forecast().")
        return self._fitted

    def _plain(self, lags: Lags) -> Coordinates:
        return Coordinates(_past(parse_lags(lags, self.delay)))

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
        return Coordinates(_past(parse_lags(space.terms.lags)), space)


def _past(lags: tuple[Lag, ...]) -> tuple[Lag, ...]:
    if now := [lag for lag in lags if not lag.steps]:
        raise ValueError(
            f"Coordinates must be in the past, and {now[0]} is not. Leave out lags and space, or "
            "give a model."
        )
    return lags
