"""The default forecaster: for each horizon, an average of the few methods that did best."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lagspace.forecasting.contexts import Outlook, contexts_at, futures_at, rms
from lagspace.forecasting.library import Coordinates, HeldOut, Library
from lagspace.forecasting.spread import Spread
from lagspace.forecasting.voting import weigh
from lagspace.runtime.types import Floats, Workers
from lagspace.runtime.workers import run
from lagspace.series.lags import consecutive
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly
from lagspace.smoothing.local import LocalFit

#: From a nearly exact interpolation, for clean data, to a nearly global plane, for noisy data.
FITS = (
    LocalFit(40, 1e-11, 6),
    LocalFit(40, 1e-6, 2),
    LocalFit(60, 1e-3, 2),
    LocalFit(60, 3e-2, 1.5),
    LocalFit(30, 0.3),
    LocalFit(60, 1),
    LocalFit(150, 0.3),
    LocalFit(150, 5),
)
#: The training rows that each method is tried on, with their own stretch of time left out.
ORIGINS, ORIGIN_STEPS = 600, 12_000
#: So many of the best one-step methods are also tried iterated.
ITERATED = 3
#: A recipe names this many methods.
NAMED = 3


class Method(NamedTuple):
    """One way to forecast. With no fit, it is the linear autoregression."""

    library: Library
    fit: LocalFit | None
    iterated: bool = False

    @property
    def optimism(self) -> float:
        """How much its errors are understated, as its linear part has seen every origin."""
        rows, dimension = self.library.points.shape
        return float(1 + (dimension + 1) / rows)

    def __str__(self) -> str:
        way = "iterated" if self.iterated else "direct"
        return f"{self.fit or 'linear AR'} in {self.library.coordinates}, {way}"


class Ensemble:
    """Methods chosen and weighted on the training data alone."""

    def __init__(
        self,
        recording: Recording,
        local: Sequence[Coordinates],
        linear: Sequence[Coordinates],
        horizon: int,
        theiler: int,
        cap: int | None,
        workers: Workers,
    ) -> None:
        self.window = max(1, *(max(each.lags, default=0) for each in (*local, *linear)))
        times = recording.times(consecutive(self.window))
        # Rows this near an origin hold the very values that are to be forecast.
        theiler = max(theiler, horizon, min(horizon + self.window, len(times) // 20))
        times = times[evenly(len(times), min(ORIGINS, max(ORIGIN_STEPS // horizon, 100)))]
        contexts = contexts_at(recording, times, self.window)
        truth = futures_at(recording, times, horizon)
        held_out = HeldOut(recording.clock[times], theiler)
        tried = _Validation(recording, cap, contexts, truth, held_out).run(local, linear, workers)

        shares, errors = weigh(
            [(made - truth[:, : made.shape[1]]) * each.optimism for each, made in tried.items()]
        )
        self.weights = {
            method: share for method, share in zip(tried, shares, strict=True) if share.any()
        }
        self.recipes = [
            _recipe({method: share[h] for method, share in self.weights.items()})
            for h in range(horizon)
        ]
        autoregression = next(iter(tried))
        mean = np.where(np.isnan(truth), tried[autoregression], truth + errors)
        self.chief = max(self.weights, key=lambda method: self.weights[method][0])
        self.furthest = self._remoteness(contexts, held_out).max()
        self.spread = Spread(
            autoregression.library, rms(tried[autoregression] - truth), contexts, mean, errors
        )

    def forecast(self, contexts: Floats, generator: np.random.Generator) -> Outlook:
        """The weighted average, with its uncertainty."""
        groups: dict[object, list[Method]] = defaultdict(list)
        for method in self.weights:
            groups[method if method.iterated else method.library].append(method)
        mean = np.zeros((len(contexts), len(self.recipes)))
        for methods in groups.values():
            needed = max(np.flatnonzero(self.weights[method])[-1] for method in methods) + 1
            for method, forecasts in _forecast(contexts, needed, None, methods).items():
                mean[:, :needed] += self.weights[method][:needed] * forecasts[:, :needed]
        return self.spread.around(contexts, mean, self._remoteness(contexts) > 1.5 * self.furthest)

    def _remoteness(self, contexts: Floats, held_out: HeldOut | None = None) -> Floats:
        """How far each origin is from the chief method's nearest row, if that method is local."""
        library = self.chief.library
        if self.chief.fit is None:
            return np.zeros(len(contexts))
        return library.nearest.query(library.locate(contexts), 1, *(held_out or ()))[0][:, 0]


@dataclass(frozen=True)
class _Validation:
    """Origins in the training data, on which every method forecasts."""

    recording: Recording
    cap: int | None
    contexts: Floats
    truth: Floats
    held_out: HeldOut

    def run(
        self, local: Sequence[Coordinates], linear: Sequence[Coordinates], workers: Workers
    ) -> dict[Method, Floats]:
        """Each method's forecasts, starting with the plain linear AR's."""
        tried: dict[Method, Floats] = {}
        for each in linear:
            tried |= self._try([Method(Library(self.recording, each, 1, self.cap), None, True)])
        for found in run(self._try_direct, local, workers, "Tuning"):
            tried |= found
        if self.truth.shape[1] > 1:
            one_step = {
                method: rms(made[:, :1] - self.truth[:, :1])[0] for method, made in tried.items()
            }
            best = sorted((method for method in tried if method.fit), key=one_step.__getitem__)
            again = [[method._replace(iterated=True)] for method in best[:ITERATED]]
            for found in run(self._try, again, workers, "Tuning"):
                tried |= found
        return tried

    def _try_direct(self, coordinates: Coordinates) -> dict[Method, Floats]:
        library = Library(self.recording, coordinates, self.truth.shape[1], self.cap)
        room = len(library.points) - 2 * self.held_out.theiler - 1
        fits = dict.fromkeys(fit._replace(neighbors=min(fit.neighbors, room)) for fit in FITS)
        enough = room > library.points.shape[1]
        return self._try([Method(library, fit) for fit in fits if enough])

    def _try(self, methods: Sequence[Method]) -> dict[Method, Floats]:
        return _forecast(self.contexts, self.truth.shape[1], self.held_out, methods)


def _forecast(
    contexts: Floats, horizon: int, held_out: HeldOut | None, methods: Sequence[Method]
) -> dict[Method, Floats]:
    """The forecasts of one iterated method, or of direct ones that share a library."""
    if not methods:
        return {}
    library, fit, iterated = methods[0]
    if iterated:
        return {methods[0]: library.iterated(contexts, fit, horizon, held_out)}
    forecasts = library.direct(contexts, [method.fit for method in methods], held_out)
    return dict(zip(methods, forecasts, strict=True))


def _recipe(weights: dict[Method, float]) -> str:
    used = sorted(filter(weights.__getitem__, weights), key=lambda method: -weights[method])
    named = "; ".join(f"{weights[method]:.0%} {method}" for method in used[:NAMED])
    return named + f"; and {len(used) - NAMED} more" * (len(used) > NAMED)
