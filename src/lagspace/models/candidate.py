"""Whatever a user calls a model, set against one recording."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from lagspace.models.adapters import Output, adapt, is_foreign
from lagspace.models.ar import AR
from lagspace.models.model import Assessment, Model
from lagspace.runtime.types import Floats, Integers
from lagspace.series.inputs import channel
from lagspace.series.lags import FITTED, Lag
from lagspace.series.recording import Recording
from lagspace.series.values import as_floats

#: A first error this many times the largest later one is a guess, made before any data was seen.
WILD = 2


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model to be tested."""

    name: str
    #: The model, where it is known; otherwise there are only its predictions.
    model: Model | None = None
    #: On the recording's time line, for a candidate with no model.
    given: Floats | None = None
    #: The model's own estimate of each error's standard deviation.
    volatility: Floats | None = None
    #: For another library's model: its order, and its season's length or 0.
    order: int = 0
    season: int = 0
    #: How many of the first predictions were left out as wild guesses.
    start_up: int = 0

    @property
    def inputs(self) -> tuple[Lag, ...]:
        """The lags that the model is known to read."""
        return self.model.inputs if self.model else ()

    @property
    def refitted(self) -> bool:
        """Whether the model is fitted again to each replicate."""
        return bool(self.model and self.model.refitted)

    def on_own_scale(self, recording: Recording) -> tuple["Candidate", Recording]:
        """The candidate and the recording on the scale, such as a log, that the model works on."""
        if self.model is None:
            return self, recording
        model, scaled = self.model.on_own_scale(recording)
        return replace(self, model=model), scaled

    def assess(self, recording: Recording, times: Integers) -> Assessment:
        """The fitted model, and its predictions at `times`."""
        if self.model is None:
            assert self.given is not None
            return Assessment(None, self.given[times], self.given[times])
        found = self.model.assess(recording.table(self.inputs, times))
        if not np.isfinite(found.predictions).all():
            raise ValueError(f"{self.name} predicts NaN or infinity for some rows of x.")
        return found


def shared_times(
    recording: Recording,
    candidates: Collection[Candidate],
    lags: Sequence[Lag] = (),
    spare: int = 0,
    theiler: int = 0,
) -> Integers:
    """The times that have `lags` and every candidate's prediction: enough to fit, and `spare`."""
    given = [each.given for each in candidates if each.given is not None]
    lags = [*lags, *(lag for each in candidates for lag in each.inputs)]
    if given:
        recording, lags = recording.including({FITTED: np.sum(given, 0)}), [*lags, Lag(FITTED, 0)]
    least = max(each.model.least_rows if each.model else 0 for each in candidates)
    return recording.times(lags, spare + least, theiler)


def as_candidate(model: Any, recording: Recording) -> Candidate:
    """Recognise a lagspace model, a fitted statsmodels or arch result, or predictions."""
    if isinstance(model, Model):
        return Candidate(str(model), model.for_testing(recording))
    if is_foreign(model):
        return _from_library(adapt(model), recording)
    if (
        hasattr(model, "fit")
        or callable(model)
        or np.ndim(model if not recording.listed else [0]) == 0
    ):
        raise TypeError(
            f"model can't be {model!r}. Pass a lagspace model such as AR(2), Function(f) or "
            "Regressor(estimator); a fitted statsmodels or arch result; or predictions."
        )
    given = channel(model, recording, "model (the predictions)").copy()
    guesses = _start_up(recording.values - given, recording)
    given[guesses] = np.nan
    return Candidate("the model", given=given, start_up=len(guesses))


def _start_up(errors: Floats, recording: Recording) -> list[int]:
    """In each trial that opens with a wild error, the times up to the last such early one."""
    guesses: list[int] = []
    for trial in recording.places:
        times = trial[~np.isnan(errors[trial])]
        early, later = np.split(np.abs(errors[times]), [len(times) // 4])
        if len(early) and early[0] > WILD * later.max():
            guesses += times[: np.flatnonzero(early > WILD * later.max())[-1] + 1].tolist()
    return guesses


def _from_library(output: Output, recording: Recording) -> Candidate:
    """A plain AR becomes one of ours. Anything else gives its predictions of the series."""
    observed = as_floats(output.observed, "the model's data").reshape(len(output.observed), -1)

    def aligned(values: Floats) -> Floats:
        padded = np.append(np.full(len(observed) - len(values), np.nan), values)
        index = output.observed.index if hasattr(output.observed, "iloc") else None
        if index is None or recording.indexes[0] is None:
            return _placed(padded, observed, recording)
        return channel(pd.Series(padded, index), recording, "the model's data")

    def is_series(column: Floats) -> bool:
        misfit = np.abs(aligned(column) - recording.values)
        return bool(np.fmax.reduce(misfit) <= 1e-6 * recording.scale)

    equation = next((k for k, column in enumerate(observed.T) if is_series(column)), None)
    if equation is None:
        raise ValueError(
            "The model was fitted to other values than x. Pass the series that it was fitted "
            "to, after any log or difference; or pass its predictions of x."
        )
    if output.lags is not None and output.parameters is not None:
        form, (intercept, *coefficients) = AR(output.lags), output.parameters
        table = recording.table(form.inputs, recording.times(form.inputs))
        return as_candidate(form.tuned(table, np.array(coefficients), intercept, 1), recording)
    return Candidate(
        output.name,
        given=aligned(output.predictions.reshape(len(output.predictions), -1)[:, equation]),
        volatility=None if output.volatility is None else aligned(output.volatility),
        order=output.order,
        season=output.season,
    )


def _placed(values: Floats, observed: Floats, recording: Recording) -> Floats:
    """Without labels, a fit's rows are the series' first or last, or those that have values."""
    times, count = np.concatenate(recording.places), len(observed)
    known = times[~np.isnan(recording.values[times])]
    if count > len(times):
        return np.full(len(recording.values), np.nan)

    def misfit(places: Integers) -> float:
        return float(np.nansum(np.abs(observed.T - recording.values[places]), axis=1).min())

    options = [known[-count:]] * (count <= len(known)) + [times[:count], times[-count:]]
    return recording.spread(values, min(options, key=misfit))
