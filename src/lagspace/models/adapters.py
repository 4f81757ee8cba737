"""Fitted models of statsmodels and arch, from a list of the classes whose output is understood.

`fittedvalues` are not always one-step predictions: some are smoothed with later values, and some
are on another scale. Classes are recognised by name, so neither library is imported.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lagspace.runtime.types import Floats
from lagspace.series.values import as_floats


class Output(NamedTuple):
    """What another library's fit says of its own data."""

    name: str
    #: As it was given: one series, or a column for each equation.
    observed: Any
    #: One-step predictions of its last rows, with NaN while the model starts up.
    predictions: Floats
    #: How far back it reads, and its season's length or 0.
    order: int = 0
    season: int = 0
    volatility: Floats | None = None
    #: For a plain AR: its lags, and its intercept and coefficients.
    lags: list[int] | None = None
    parameters: Floats | None = None


def is_foreign(model: Any) -> bool:
    """Whether an object comes from statsmodels or arch."""
    return type(model).__module__.partition(".")[0] in ("statsmodels", "arch")


def adapt(fit: Any) -> Output:
    """The output of a fitted model whose class is supported."""
    name = type(getattr(fit, "model", fit)).__name__
    if not hasattr(fit, "params") or name not in ADAPTERS:
        raise TypeError(
            f"{name} is not a fitted result that lagspace can read, so pass its predictions: one "
            "for each value of x, on the scale of x, and made from earlier values alone. It reads "
            f"the fit() of {', '.join(ADAPTERS)}."
        )
    return ADAPTERS[name](fit)


def _output(fit: Any, predictions: Any, **facts: Any) -> Output:
    spec = fit.model
    predictions = as_floats(predictions, "the model's predictions")
    return Output(type(spec).__name__, spec.data.orig_endog, predictions, **facts)


def _regression(fit: Any) -> Output:
    return _output(fit, fit.fittedvalues)


def _discrete(fit: Any) -> Output:
    """Its `fittedvalues` are the linear predictor, before the link."""
    return _output(fit, fit.predict())


def _autoregression(fit: Any) -> Output:
    spec, lags = fit.model, list(fit.model.ar_lags or ())
    season = spec.period if spec.seasonal else 0
    found = _output(fit, fit.fittedvalues, order=max(lags, default=0), season=season)
    names = list(spec.exog_names or ())
    if len(names) == len(lags) + 1 and names[0] in ("const", "intercept"):
        return found._replace(lags=lags, parameters=np.asarray(fit.params))
    return found


def _error_correction(fit: Any) -> Output:
    """A UECM predicts the differences, which have the same errors as the levels."""
    errors = np.asarray(fit.resid)
    levels = np.ravel(fit.model.data.orig_endog)[-len(errors) :]
    return _output(fit, levels - errors, order=max(fit.model.ar_lags or [0]) + 1)


def _markov(fit: Any) -> Output:
    """Its `fittedvalues` weight the regimes by probabilities that have seen the whole series."""
    return _output(fit, fit.predict(probabilities="predicted"), order=fit.model.order)


def _smoothing(fit: Any) -> Output:
    return _output(fit, fit.fittedvalues, season=_season(fit.model))


def _vector(fit: Any) -> Output:
    return _output(fit, fit.fittedvalues, order=fit.k_ar)


def _state_space(fit: Any) -> Output:
    """The first predictions are guesses from a diffuse prior."""
    predictions = np.array(fit.fittedvalues, float)
    predictions[: max(fit.loglikelihood_burn, fit.nobs_diffuse)] = np.nan
    order = max(getattr(fit.model, name, 0) for name in ("k_ar", "k_ma", "ar_order"))
    return _output(fit, predictions, order=order, season=_season(fit.model))


def _arima(fit: Any) -> Output:
    spec, found = fit.model, _state_space(fit)
    if spec.simple_differencing:  # it predicts the differences
        errors = np.ravel(spec.endog) - found.predictions
        found = found._replace(predictions=np.ravel(spec.orig_endog)[-len(errors) :] - errors)
    else:
        found.predictions[: spec.k_diff + spec.k_seasonal_diff * spec.seasonal_periods] = np.nan
    seasonal = tuple(spec.seasonal_order) if any(spec.seasonal_order[:3]) else ()
    return found._replace(
        name=f"{found.name}{tuple(spec.order)}{seasonal or ''}",
        order=max(spec.k_ar + spec.orig_k_diff, spec.k_ma),
        season=seasonal[3] if seasonal else 0,
    )


def _arch(fit: Any) -> Output:
    spec = fit.model
    errors = np.asarray(fit.resid) / spec.scale
    predictions = np.ravel(spec.y) - errors
    # Subtraction leaves round-off on a constant mean, which would pass for a prediction.
    if np.nanstd(predictions) < 1e-9 * np.nanstd(errors):
        predictions = np.where(np.isnan(predictions), np.nan, np.nanmean(predictions))
    order = 0 if spec.lags is None else int(np.max(spec.lags, initial=0))
    volatility = np.asarray(fit.conditional_volatility) / spec.scale
    return Output(f"{spec.name}-{spec.volatility.name}", spec.y, predictions, order, 0, volatility)


def _season(spec: Any) -> int:
    return int(spec.seasonal_periods or 0) if getattr(spec, "seasonal", None) else 0


ADAPTERS: dict[str, Callable[[Any], Output]] = {
    name: adapter
    for adapter, names in [
        (_autoregression, "AutoReg ARDL"),
        (_error_correction, "UECM"),
        (_arima, "ARIMA SARIMAX"),
        (_state_space, "UnobservedComponents VARMAX"),
        (_smoothing, "ETSModel ExponentialSmoothing Holt SimpleExpSmoothing"),
        (_markov, "MarkovRegression MarkovAutoregression"),
        (_vector, "VAR"),
        (_regression, "OLS WLS GLM"),
        (_discrete, "Poisson NegativeBinomial Logit Probit"),
        (_arch, "ConstantMean ZeroMean ARX HARX"),
    ]
    for name in names.split()
}
