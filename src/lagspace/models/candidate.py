"""Whatever a user calls a model, set against one recording.

Results of statsmodels and arch are recognised by their attributes, so neither is imported.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lagspace.models.model import Model
from lagspace.models.polynomial import AR, Polynomial
from lagspace.runtime.types import Floats, Integers, Lag
from lagspace.series.lags import reach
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
    #: Whether the model is a least-squares polynomial, cheap enough to fit to every replicate.
    refitted: bool = False
    #: The model's own estimate of each error's standard deviation.
    volatility: Floats | None = None
    #: For another library's model: its order, and its season's length or 0.
    order: int = 0
    season: int = 0

    @property
    def lags(self) -> tuple[Lag, ...]:
        """The lags that the model is known to read."""
        return self.model.lags if self.model else ()

    @property
    def needed(self) -> list[Floats]:
        """The arrays that must have a value in each row."""
        return [values for values in (self.given, self.volatility) if values is not None]

    def fit(self, recording: Recording, rows: Integers) -> tuple[Model | None, Floats]:
        """The fitted model, and its predictions at `rows`."""
        model = self.model
        if model is None:
            assert self.given is not None
            return None, self.given[rows]
        if self.refitted or model.rows is None:
            model = model.fit_table(recording.table(model.lags, rows))
        predictions = model.predictions(recording, rows)[rows]
        if not np.isfinite(predictions).all():
            raise ValueError(f"{self.name} predicts NaN or infinity for some rows of x.")
        return model, predictions


def as_candidate(model: Any, recording: Recording) -> Candidate:
    """Recognise a lagspace model, a fitted statsmodels or arch result, or predictions."""
    if isinstance(model, Model):
        refitted = isinstance(model, Polynomial) and (
            model.rows is None or _is_least_squares(model, recording, model.predictions(recording))
        )
        return Candidate(str(model), model, refitted=refitted)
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
    given = recording.align(model, "model (the predictions)")
    if given.size != len(given):
        raise ValueError(f"The predictions must be one series, not shape {np.shape(model)}.")
    return Candidate("the model", given=given.ravel())


def _is_least_squares(model: Polynomial, recording: Recording, predictions: Floats) -> bool:
    """Whether predictions are those of the model's own least-squares fit to this recording."""
    rows = recording.rows(model.lags, predictions)
    table = recording.table(model.lags, rows)
    difference = model.fit_table(table).evaluate(table.past) - predictions[rows]
    return bool(np.abs(difference).max() <= 1e-7 * table.target.std())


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
        if _is_least_squares(twin, recording, given):
            return Candidate(str(twin), twin, refitted=True)
        return Candidate(name, given=given, order=reach(twin.lags))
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
        return recording.align(indexed, "the model's data")

    seen = aligned(as_floats(observed, "the model's data").ravel())
    if np.nanmax(np.abs(seen - recording.values)) > 1e-6 * np.nanstd(recording.values):
        raise ValueError(
            "The model was fitted to other values than x. Pass the series that it was fitted "
            "to, after any log or difference; or pass its predictions of x."
        )
    return aligned(values)
