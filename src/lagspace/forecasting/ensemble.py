"""The default forecaster: for each horizon, an average of the few methods that did best."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lagspace.forecasting.contexts import Outlook, contexts_at, futures_at, rms
from lagspace.forecasting.library import Coordinates, HeldOut, Library
from lagspace.forecasting.spread import Spread
from lagspace.runtime.types import Floats, Workers
from lagspace.runtime.workers import checkpoint, run
from lagspace.series.lags import reach
from lagspace.series.recording import Recording
from lagspace.series.splits import evenly, folds
from lagspace.smoothing.local import LocalFit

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
#: Methods are voted for once with each block of the origins left out, which then judges them.
BLOCKS, VOTES = 4, 4
NAMED = 3


class Method(NamedTuple):
    """One way to forecast. With no fit, it is the linear autoregression."""

    library: Library
    fit: LocalFit | None
    iterated: bool = False

    @property
    def flattery(self) -> float:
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
        cap: int,
        workers: Workers,
    ) -> None:
        self.window = max(1, *(reach(each.lags) for each in (*local, *linear)))
        rows = recording.rows([self.window])
        # Rows this near an origin hold the very values that are to be forecast.
        theiler = max(theiler, horizon, min(horizon + self.window, len(rows) // 20))
        rows = rows[evenly(len(rows), min(ORIGINS, max(ORIGIN_STEPS // horizon, 100)))]
        contexts, truth = (
            contexts_at(recording, rows, self.window),
            futures_at(recording, rows, horizon),
        )
        held_out = HeldOut(recording.clock[rows], theiler)
        forecast = partial(_forecast, contexts, horizon, held_out)

        tried: dict[Method, Floats] = {}
        for each in linear:
            method = Method(Library(recording, each, 1, cap), None, iterated=True)
            tried[method] = forecast([method])[0]
        for found in run(
            partial(_attempt, recording, horizon, cap, contexts, held_out), local, workers, "Tuning"
        ):
            tried |= found
        if horizon > 1:
            ranked = sorted(tried, key=lambda method: rms(tried[method][:, :1] - truth[:, :1])[0])
            again = [[method._replace(iterated=True)] for method in ranked if method.fit][:ITERATED]
            paths = run(forecast, again, workers, "Tuning")
            tried |= {method: path for [method], [path] in zip(again, paths, strict=True)}

        shares, errors = _weights(
            [(made - truth[:, : made.shape[1]]) * each.flattery for each, made in tried.items()]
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
        self.spread = Spread(autoregression.library, contexts, mean, errors)

    def forecast(self, contexts: Floats, generator: np.random.Generator) -> Outlook:
        """The weighted average, with its uncertainty."""
        groups: dict[object, list[Method]] = defaultdict(list)
        for method in self.weights:
            groups[method if method.iterated else method.library].append(method)
        mean = np.zeros((len(contexts), len(self.recipes)))
        for methods in groups.values():
            needed = max(np.flatnonzero(self.weights[method])[-1] for method in methods) + 1
            for method, forecasts in zip(
                methods, _forecast(contexts, needed, None, methods), strict=True
            ):
                mean[:, :needed] += self.weights[method][:needed] * forecasts[:, :needed]
        return self.spread.around(contexts, mean, self._remoteness(contexts) > 1.5 * self.furthest)

    def _remoteness(self, contexts: Floats, held_out: HeldOut | None = None) -> Floats:
        """How far each origin is from the chief method's nearest row, if that method is local."""
        library = self.chief.library
        if self.chief.fit is None:
            return np.zeros(len(contexts))
        return library.nearest.query(library.locate(contexts), 1, *(held_out or ()))[0][:, 0]


def _attempt(
    recording: Recording,
    horizon: int,
    cap: int,
    contexts: Floats,
    held_out: HeldOut,
    coordinates: Coordinates,
) -> dict[Method, Floats]:
    """Every local fit's direct forecasts in one set of coordinates."""
    library = Library(recording, coordinates, horizon, cap)
    room = len(library.points) - 2 * held_out.theiler - 1
    fits = dict.fromkeys(fit._replace(neighbors=min(fit.neighbors, room)) for fit in FITS)
    methods = [Method(library, fit) for fit in fits if fit.neighbors > library.points.shape[1]]
    return (
        dict(zip(methods, _forecast(contexts, horizon, held_out, methods), strict=True))
        if methods
        else {}
    )


def _forecast(
    contexts: Floats, horizon: int, held_out: HeldOut | None, methods: Sequence[Method]
) -> list[Floats]:
    """The forecasts of one iterated method, or of direct ones that share a library."""
    library, fit, iterated = methods[0]
    if iterated:
        return [library.iterated(contexts, fit, horizon, held_out)]
    return library.direct(contexts, [method.fit for method in methods], held_out)


def _weights(errors: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Weights, (method, horizon), and held-out errors, from each method's (origin, horizon).

    The first method reaches every horizon; a direct one may reach only the first.
    """
    weights, held_out = (
        np.zeros((len(errors), errors[0].shape[1])),
        np.full(errors[0].shape, np.nan),
    )
    for h in range(errors[0].shape[1]):
        checkpoint()
        known = np.flatnonzero(~np.isnan(errors[0][:, h]))
        if len(known) < BLOCKS:
            raise ValueError(f"train has too few unbroken stretches to forecast {h + 1} steps.")
        able = np.flatnonzero([each.shape[1] > h for each in errors])
        table = np.array([errors[k][known, h] for k in able])
        for voters, judges in folds(known, BLOCKS, 0):
            chosen = _votes(table[:, voters])
            np.add.at(weights[:, h], able[chosen], 1 / (BLOCKS * VOTES))
            held_out[known[judges], h] = table[chosen][:, judges].mean(axis=0)
    return weights, held_out


def _votes(errors: Floats) -> list[int]:
    """Each vote goes to the method that most improves the average of those before."""
    chosen: list[int] = []
    squares = np.einsum("ij,ij->i", errors, errors)
    for _ in range(VOTES):
        chosen.append(int(np.argmin(squares + 2 * errors @ errors[chosen].sum(axis=0))))
    return chosen


def _recipe(weights: dict[Method, float]) -> str:
    used = sorted(filter(weights.__getitem__, weights), key=lambda method: -weights[method])
    named = "; ".join(f"{weights[method]:.0%} {method}" for method in used[:NAMED])
    return named + f"; and {len(used) - NAMED} more" * (len(used) > NAMED)
