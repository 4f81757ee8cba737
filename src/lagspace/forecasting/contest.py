"""Which candidates are tried, and their held-out forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from lagspace.checking.reach import echoes
from lagspace.forecasting.candidates import Averaged, Candidate, Direct, Iterated, Ranges, lags_at
from lagspace.forecasting.drivers import Drivers
from lagspace.forecasting.ensemble import Ensemble
from lagspace.forecasting.library import Coordinates, Library, Training
from lagspace.forecasting.origins import Origins, band, trial_edges, validation_origins
from lagspace.forecasting.rules import Given, Linear, Local, Process, Rule, predict_together
from lagspace.forecasting.seasons import HARMONICS
from lagspace.forecasting.trends import Trend
from lagspace.forecasting.warp import evening_warp
from lagspace.models.ar import ar_by_aic
from lagspace.models.model import Model
from lagspace.runtime.types import Floats, Workers
from lagspace.runtime.workers import run
from lagspace.series.lags import SERIES, Lag, consecutive
from lagspace.series.recording import Recording
from lagspace.smoothing.local import LocalFit
from lagspace.smoothing.process import Kernel
from lagspace.smoothing.structural import Season

#: The numbers of lags that are tried, as far as there are so many rows for each.
DIMENSIONS, ROWS_A_LAG = (1, 2, 3, 4, 6, 8, 12, 20, 32, 48), 14
#: A long window averages noise away, and its oldest values say least about what comes next.
TAPER = 1 / 28
#: From a nearly exact interpolation, for clean data, to a nearly global plane, for noisy data.
FITS = (
    LocalFit(40, 1e-11, 6),
    LocalFit(40, 1e-6, 3),
    LocalFit(40, 3e-3, 2),
    LocalFit(60, 8e-3, 1.5),
    LocalFit(40, 6e-2, 1.5),
    LocalFit(60, 0.3),
)
#: A fit with more noise than this shrinks every step, and is not fed back.
SMOOTH = 0.01
#: The most steps that are forecast directly, and the widest stretch that is held out either side.
SPAN, THEILER = 8, 48
#: So many local fits compete beyond the first step. With more, some would win by chance.
DIRECT = 5
#: Fed back, a global process does better with length scales this much shorter than the likeliest.
SHARPER, FEW_LAGS = 2.3, 6
#: It costs the cube of its rows, and where there are more than this, local fits do as well.
PROCESS_ROWS = 700
#: A long season is also forecast from the same point in so many of its last cycles, if that
#: leaves at most this share of the AR's error.
CYCLES, BETTER = 6, 0.95


@dataclass(frozen=True)
class Contest:
    """The training data, what is known at an origin, and the forecaster's options."""

    recording: Recording
    #: For how many steps ahead each driver is known, if any.
    known: Mapping[str, int]
    #: The most values before an origin that a candidate may need.
    history: int
    horizon: int
    delay: int
    theiler: int
    cap: int | None
    workers: Workers

    def among_all(self, given: Coordinates | None) -> Ensemble:
        """The blend of every kind of candidate, in the given coordinates or in many."""
        spaces = [given] if given else self._spaces()
        trend = Trend(self.own, self.history)
        fixed: list[Candidate] = [trend, self.autoregression, *self._repeats(trend.seasons)]
        fixed += self.drivers.candidates()
        origins = self._origins(fixed, [lag for each in spaces for lag in each.lags])
        direct: dict[Local, Floats] = {}
        for found in run(partial(_direct, self.training, origins), spaces, self.workers, "Tuning"):
            direct |= found
        truth = origins.after(self.training.span)
        ranked = sorted(direct, key=lambda rule: _log_size(direct[rule] - truth))
        fed = _worth_feeding_back(ranked)
        fixed += [
            Iterated(self.drivers.completed(rule), self.ranges, self.autoregression) for rule in fed
        ]
        fixed += [Direct(rule) for rule in fed if rule not in direct]
        tried = self._forecasts(origins, fixed)
        # Direct forecasts serve as means, so their squared errors rank them.
        ranked.sort(key=lambda rule: np.nansum((direct[rule] - truth) ** 2))
        for rank, rule in enumerate(ranked):
            tried[Direct(rule)] = direct[rule][:, : self._steps if rank < DIRECT else 1]
        return Ensemble(origins, tried, self.autoregression, self.horizon)

    def of_linear(self, given: Coordinates | None) -> Ensemble:
        """The linear autoregression alone, with the drivers that help it."""
        if given:
            return self._alone(self._linear(given))
        return self._alone(self.drivers.linear() or self.autoregression)

    def of_model(self, model: Model) -> Ensemble:
        """A user's model alone, fed back."""
        rule, guide = Given(model, self.training), self._linear(Coordinates(model.inputs))
        return self._alone(Averaged({**guide.rules, SERIES: rule}, self.ranges, guide))

    @cached_property
    def training(self) -> Training:
        """How rules are fitted. Nothing in it depends on the horizon."""
        stretch = min(len(self.recording.present) // 20, THEILER)
        span = int(np.clip(min(stretch, self.own.affordable()), 1, SPAN))
        return Training(self.recording, self.cap, max(self.theiler, stretch), span)

    @cached_property
    def own(self) -> Recording:
        """The series without its drivers."""
        return replace(self.recording, channels={SERIES: self.recording.values})

    @cached_property
    def ranges(self) -> Ranges:
        """The least and greatest value of each channel."""
        channels = self.recording.channels.items()
        return {name: (np.fmin.reduce(each), np.fmax.reduce(each)) for name, each in channels}

    @cached_property
    def autoregression(self) -> Iterated:
        """The AR of the order that AIC chooses."""
        lags = ar_by_aic(self.own, self.delay).inputs
        return self._linear(Coordinates(lags[: self.history // self.delay]))

    @cached_property
    def drivers(self) -> Drivers:
        """Rules that read the drivers."""
        return Drivers(self.training, self.known, self.delay, self.history, self.ranges)

    @property
    def _steps(self) -> int:
        return band(self.horizon - 1).stop

    def _alone(self, candidate: Candidate) -> Ensemble:
        origins = self._origins([candidate], [])
        tried = self._forecasts(origins, [candidate])
        return Ensemble(origins, tried, self.autoregression, self.horizon)

    def _linear(self, coordinates: Coordinates) -> Iterated:
        rule = Linear(Library(replace(self.training, span=1), coordinates))
        return Iterated(self.drivers.completed(rule), self.ranges)

    def _repeats(self, seasons: Sequence[Season]) -> list[Iterated]:
        """For a season too long for waves to follow its edges: an AR in its last cycles.

        Its long lags cost validation many origins, so it must first fit better than the AR.
        """
        longest, errors = np.diff(trial_edges(self.own)).max(), {}
        if longest < 6 * HARMONICS[-1]:
            return []
        for period in sorted({*(round(each.period) for each in seasons), *echoes(self.own)}):
            if 2 * HARMONICS[-1] < period <= min(self.history - 1, longest // 3):
                furthest = np.clip(min(self.history - 1, longest // 5), period, CYCLES * period)
                steps = [k + more for k in range(period, furthest + 1, period) for more in (0, 1)]
                lags = tuple(Lag(SERIES, k) for k in (1, *steps))
                if len(self.own.times(lags, 0)) > len(self.own.present) // 2:
                    repeat = self._linear(Coordinates(lags))
                    errors[repeat] = _one_step_error(repeat)
        if not errors or min(errors.values()) >= BETTER * _one_step_error(self.autoregression):
            return []
        return [min(errors, key=errors.__getitem__)]

    def _origins(self, candidates: Sequence[Candidate], lags: Sequence[Lag]) -> Origins:
        needed = {*lags, *(lag for each in candidates for lag in each.inputs)}
        warm_up = max(
            min(len(self.own.present) // 4, 20), *(2 * each.window for each in candidates)
        )
        return validation_origins(self.recording, [*needed], warm_up, self.known)

    def _forecasts(
        self, origins: Origins, candidates: Sequence[Candidate]
    ) -> dict[Candidate, Floats]:
        forecasts = run(
            partial(_forecast, origins, self._steps), candidates, self.workers, "Tuning"
        )
        return dict(zip(candidates, forecasts, strict=True))

    def _spaces(self) -> list[Coordinates]:
        """Plain lags, and the same on a log scale if the series is skewed."""
        most = min(
            self.own.affordable(self.delay, 0.4),
            self.history // self.delay,
            len(self.own.present) // (ROWS_A_LAG + self.delay),
        )
        lags = [consecutive(count, self.delay) for count in DIMENSIONS if count <= most]
        warps = dict.fromkeys([None, evening_warp(self.own.present)])
        return [Coordinates(each, None, warp, TAPER) for warp in warps for each in lags]


def _one_step_error(linear: Iterated) -> float:
    assert isinstance(linear.rule, Linear)
    return float(linear.rule.library.plane.residuals[:, 0].std())


def _worth_feeding_back(ranked: Sequence[Local]) -> list[Rule]:
    """The best local process; the best in twice and four times its lags, which often last longer;
    and a global process in the coordinates of the first and of the last.
    """
    if not (curves := [rule for rule in ranked if rule.fit.noise < SMOOTH]):
        return []
    most = max(len(rule.inputs) for rule in curves)
    leasts = [min(factor * len(curves[0].inputs), most) for factor in (1, 2, 4)]
    local = [next(rule for rule in curves if len(rule.inputs) >= least) for least in leasts]
    libraries = dict.fromkeys([local[0].library, local[-1].library])
    return [*dict.fromkeys(local), *map(_process, libraries)]


def _process(library: Library) -> Process:
    """A global process. A few lags each get their own length scale, and many share one."""
    if library.points.shape[1] <= FEW_LAGS:
        return Process.anisotropic(library, PROCESS_ROWS)
    rates, noise = Kernel.tuned(library.points, library.mean.residuals[:, 0])
    return Process(library, library.mean, Kernel(SHARPER * rates, noise), PROCESS_ROWS)


def _log_size(errors: Floats) -> float:
    """The mean logarithm of the errors' sizes, which a few wild ones can't decide."""
    sizes = np.abs(errors[~np.isnan(errors)])
    if not len(sizes):
        return 0.0
    return float(np.log(sizes + 0.1 * np.median(sizes) + np.finfo(float).tiny).mean())


def _direct(training: Training, origins: Origins, coordinates: Coordinates) -> dict[Local, Floats]:
    """The held-out forecasts of every local fit in some coordinates."""
    library = Library(training, coordinates)
    if (room := library.room) < FITS[0].neighbors or not len(origins):
        return {}
    rules = [Local(library, fit._replace(neighbors=min(fit.neighbors, room))) for fit in FITS]
    past = lags_at(origins, coordinates.lags)
    return dict(zip(rules, predict_together(rules, past, origins.clock), strict=True))


def _forecast(origins: Origins, steps: int, candidate: Candidate) -> Floats:
    return candidate.forecast(origins, steps)
