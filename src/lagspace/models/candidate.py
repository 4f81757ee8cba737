"""Whatever a user calls a model, set against one recording.

Results of statsmodels and arch are recognised by their attributes, so neither is imported.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lagspace.models.model import Assessment, Model
from lagspace.models.polynomial import AR
from lagspace.runtime.types import Floats, Integers
from lagspace.series.inputs import channel
from lagspace.series.lags import FITTED, Lag, reach
from lagspace.series.recording import Recording
from lagspace.series.values import as_floats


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

    @property
    def inputs(self) -> tuple[Lag, ...]:
        """The lags that the model is known to read."""
        return self.model.inputs if self.model else ()

    @property
    def refitted(self) -> bool:
        """Whether the model is fitted again to each replicate."""
        return bool(self.model and self.model.refitted)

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
    if hasattr(model, "conditional_volatility"):
        return _from_arch(model, recording)
    if hasattr(model, "fittedvalues") and hasattr(model, "model"):
        return _from_statsmodels(model, recording)
    if (
        hasattr(model, "fit")
        or callable(model)
        or np.ndim(model if not recording.listed else [0]) == 0
    ):
        raise TypeError(
            f"model can't be {model!r}. Pass a lagspace model such as AR(2), Function(f) or "
            "Regressor(estimator); a fitted statsmodels or arch result; or predictions."
        )
    return Candidate("the model", given=channel(model, recording, "model (the predictions)"))


def _from_statsmodels(fit: Any, recording: Recording) -> Candidate:
    spec = fit.model
    observed = spec.data.orig_endog
    fitted = as_floats(fit.fittedvalues, "fittedvalues").ravel()
    if getattr(spec, "simple_differencing", False):  # it predicts the differences
        fitted = as_floats(observed, "x").ravel()[-len(fitted) :] - as_floats(fit.resid, "resid")
    # AutoReg omits its start-up rows; state-space models include theirs, as wild guesses.
    predictions = np.full(len(observed), np.nan)
    predictions[len(observed) - len(fitted) :] = fitted
    predictions[: _start_up(fit)] = np.nan
    given = _on_time_line(predictions, observed, recording)

    name = type(spec).__name__
    if hasattr(spec, "ar_lags"):
        twin = AR(list(spec.ar_lags or ()))
        table = recording.table(twin.inputs, recording.times(twin.inputs))
        if twin.would_predict(table, given[table.times]):
            return as_candidate(twin, recording)
        return Candidate(name, given=given, order=reach(twin.inputs))
    if not hasattr(spec, "seasonal_order"):
        return Candidate(name, given=given, order=int(np.max(getattr(spec, "order", 0))))
    ar, differences, ma = (len(k) if np.ndim(k) else k for k in spec.order)
    seasonal = tuple(spec.seasonal_order) if any(spec.seasonal_order[:3]) else ()
    name += f"{tuple(spec.order)}{seasonal or ''}"
    order, season = max(ar + differences, ma), seasonal[3] if seasonal else 0
    return Candidate(name, given=given, order=int(order), season=int(season))


def _start_up(fit: Any) -> int:
    spec = fit.model
    differenced = 0
    if hasattr(spec, "k_diff") and not spec.simple_differencing:
        differenced = spec.k_diff + spec.k_seasonal_diff * spec.seasonal_periods
    return int(
        max(differenced, *(getattr(fit, n, 0) for n in ("loglikelihood_burn", "nobs_diffuse")))
    )


def _from_arch(fit: Any, recording: Recording) -> Candidate:
    spec = fit.model
    observed = spec.y
    residuals = as_floats(fit.resid, "resid") / spec.scale
    volatility = as_floats(fit.conditional_volatility, "conditional_volatility") / spec.scale
    predictions = as_floats(observed, "the model's data").ravel() - residuals
    # Subtraction leaves round-off on a constant mean, which would pass for a prediction.
    if np.nanstd(predictions) < 1e-9 * np.nanstd(residuals):
        predictions = np.where(np.isnan(predictions), np.nan, np.nanmean(predictions))
    return Candidate(
        f"{spec.name}-{spec.volatility.name}",
        given=_on_time_line(predictions, observed, recording),
        volatility=_on_time_line(volatility, observed, recording),
        order=0 if getattr(spec, "lags", None) is None else int(np.max(spec.lags, initial=0)),
    )


def _on_time_line(values: Floats, observed: Any, recording: Recording) -> Floats:
    """Align another library's output, making sure that it was fitted to this series."""

    def aligned(array: Floats) -> Floats:
        indexed = pd.Series(array, observed.index) if hasattr(observed, "iloc") else array
        return channel(indexed, recording, "the model's data")

    seen = aligned(as_floats(observed, "the model's data").ravel())
    if np.nanmax(np.abs(seen - recording.values)) > 1e-6 * np.nanstd(recording.values):
        raise ValueError(
            "The model was fitted to other values than x. Pass the series that it was fitted "
            "to, after any log or difference; or pass its predictions of x."
        )
    return aligned(values)
