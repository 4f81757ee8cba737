"""The largest Lyapunov exponent, from the slopes of a fit."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lagspace import defaults
from lagspace.classical import tangent
from lagspace.classical.divergence import Lyapunov, divergence, neighbors_part
from lagspace.classical.dynamics import LAG_COUNTS, Dynamics
from lagspace.classical.embedding import follows_trend
from lagspace.classical.orbit import natural_step, orbit, smoothed
from lagspace.models.candidate import as_candidate
from lagspace.models.flexible import FlexibleModel
from lagspace.models.model import Model
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Seed, SeriesLike, Workers
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, consecutive, reach
from lagspace.series.memory import theiler_window, trial_length
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import require_variation
from lagspace.series.splits import evenly

MAX_ROWS, FITTED_ROWS, LEAST_ROWS = 20_000, 5000, 40
#: A fit with less error than this, in standard deviations, has all but found the equations.
CLEAN = 0.007
#: Over a total growth of e^G, an exponent is off by about 0.4 / √G by chance. A clean fit makes up
#: what a series lacks of this G by running on alone.
ENOUGH_GROWTH = 200
#: This much noise on the lags flattens a sound fit's exponent a little, but not to this share.
ROUGH_JITTER, SPURIOUS = 0.02, 0.85
#: A process that is this near a model's predictions, in standard deviations, can stand for it.
MIMICS = 0.02


class Estimate(NamedTuple):
    """In nats a step."""

    exponent: float
    low: float
    high: float
    rows: int


@checks_options
def lyapunov(
    x: SeriesLike | Model,
    model: Any = None,
    *,
    exog: Any = None,
    level: float = defaults.LEVEL,
    delay: int | None = None,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Lyapunov:
    """Estimate the largest Lyapunov exponent: how fast a small error grows.

    A Gaussian process is fitted to the next value, and an error is carried along the series by
    its slopes. Chaos is claimed only if the exponent's whole interval is above zero.

    Parameters
    ----------
    x : series or Model
        One series, or a list of trials. A fitted model stands for itself and its training data.
    model : Model, optional
        Use this model's slopes along `x`, fitting it first if need be.
    exog : mapping or DataFrame, optional
        The drivers that the model reads. The exponent is then conditional on them.
    level : float
        The interval has confidence 1 - level.
    delay : int, optional
        The spacing of the process's lags. By default 1, or more for an oversampled flow.
    theiler : int, optional
        For the plotted neighbours. By default, the time for which the series stays correlated.
    max_rows : int or None
        On a longer series, carry the error for this many steps.
    rng, workers
        The seed of the slight noise that steadies the fit, and the threads; see
        :doc:`/conventions`.

    Returns
    -------
    Lyapunov
        The `exponent` in nats a sample, its `interval`, and whether the series is `chaotic`.

    Notes
    -----
    If x[t] = f(x[t - 1], ..., x[t - m]) plus noise, an error follows δ[t] = Σ ∂ₖf δ[t - k], and the
    exponent is the limit of ln ‖δ[t]‖ / t. The interval allows for the growth's variation along
    the series, for the fit's variance and for its bias; see :doc:`/lyapunov`.

    References
    ----------
    McCaffrey, Ellner, Gallant and Nychka (1992), Journal of the American Statistical Association
    87, 682-695, for exponents from a nonparametric fit.

    Rosenstein, Collins and De Luca (1993), Physica D 65, 117-134, for the plot.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(5000, rng=0)
    >>> found = ls.lyapunov(x, rng=0)
    >>> round(found.exponent, 1), found.chaotic
    (0.4, True)
    >>> round(ls.lyapunov(ls.Polynomial("x1^2 + x2").fit(x)).exponent, 1)
    0.4
    """
    (recording, model), seed = _series_and_model(x, model, exog), streams(rng, 1)[0]
    name, dynamics = None if model is None else str(model), None
    if model is None:
        recording.times(consecutive(2, delay or 1), least=LEAST_ROWS)
        width = natural_step(recording)
        step = delay or width
        recording = smoothed(recording, min(step, width))
        widest = _sample(recording, _affordable_lags(recording, step))
        dynamics = Dynamics.best(widest, seed, workers)
    elif not (step := math.gcd(*(lag.steps for lag in model.inputs if not lag.is_driver))):
        never = -math.inf
        return Lyapunov(never, (never, never), False, level, name, [], 0, 0, 1, 0, {0: math.nan})
    else:
        widest = _sample(recording, model.inputs)
        if isinstance(model, FlexibleModel):  # a forest has no slopes, and a kernel noisy ones
            dynamics = Dynamics(widest._replace(target=model.evaluate(widest.past)), seed)

    estimate = partial(_estimate, recording, step, max_rows, level)
    found = estimate(dynamics or model)
    if dynamics and found.exponent > 0 and dynamics.process.error > CLEAN:
        # Where spikes leave the attractor thinly sampled, the fit can be unstable off it still.
        rough = Dynamics(widest if model is None else dynamics.table, seed, ROUGH_JITTER)
        steadier, chance = estimate(rough), (found.exponent * found.rows) ** -0.5
        if steadier.exponent < (SPURIOUS - chance) * found.exponent:
            high = max(found.high, steadier.high)
            found, dynamics = (steadier, rough) if steadier.exponent > 0 else (found, dynamics)
            found = found._replace(low=steadier.low, high=high)
    elif not dynamics and found.exponent > 0:
        # So can an equation be. A process that mimics it on the series is stable there.
        mimic = Dynamics(widest._replace(target=model.evaluate(widest.past)), seed)
        if mimic.process.error < MIMICS:
            steadier = estimate(mimic)
            if steadier.exponent < SPURIOUS * found.exponent:
                found, dynamics = steadier._replace(high=found.high), mimic
    exponent, low, high, rows = found

    table = dynamics.table if dynamics else widest
    if theiler is None:
        theiler = min(theiler_window(recording, None, 3), len(table.times) // 4)
    curve = divergence(recording, table, step, exponent, theiler)
    if (dynamics or low > 0) and not neighbors_part(curve, exponent):
        low = min(low, exponent - high)  # a smooth fit takes a sawtooth's jump for a steep slope
    if model is None and dynamics and dynamics.process.error < CLEAN:
        high = max(high, 0)  # a series that never leaves its cycle can't show how fast it returns
    chaotic = low > 0 and not follows_trend(recording, table.times)
    fit_error, lacking = (
        dynamics.process.error if dynamics else 0,
        1 - exponent * rows / ENOUGH_GROWTH,
    )
    if chaotic and dynamics and model is None and fit_error < CLEAN and lacking > 0:
        exponent += lacking * (min(max(tangent.running_alone(dynamics), low), high) - exponent)
    return Lyapunov(
        exponent=exponent / step,
        interval=(low / step, high / step),
        chaotic=chaotic,
        level=level,
        model=name,
        lags=[lag.public for lag in table.lags],
        fit_error=fit_error,
        rows=rows,
        delay=step,
        theiler=theiler,
        divergence=curve,
    )


def _estimate(
    recording: Recording, step: int, max_rows: int | None, level: float, rule: Dynamics | Model
) -> Estimate:
    if isinstance(rule, Model):
        path = orbit(recording, rule.inputs, rule.evaluate, step, max_rows)
        slopes, error = tangent.model_slopes(rule, path), 0.0
    else:
        path = orbit(recording, rule.table.lags, rule.evaluate, step, max_rows)
        slopes, error = rule.slopes(path.past), rule.process.error
    growth = tangent.stretching(slopes, path, step)
    exponent, margin = tangent.with_margin(growth, error, level)
    return Estimate(exponent, exponent - margin, exponent + margin, growth.shape[1])


def _series_and_model(x: Any, model: Any, exog: Any) -> tuple[Recording, Any]:
    if isinstance(x, Model):
        if not x.rows or model is not None:
            raise ValueError(f"Use lyapunov(series, model), or lyapunov({x}.fit(series)).")
        table = x.training
        starts = table.times[1:][np.diff(table.clock - table.times) > 0] - reach(table.lags)
        places = [np.arange(len(table.channels[SERIES]))]
        return Recording(table.channels, places, [None], breaks=starts.tolist()), x
    if not hasattr(x, "iloc") and (hasattr(x, "fit") or hasattr(x, "model")):
        raise TypeError(f"x can't be a {type(x).__name__}. Pass the series, or a lagspace model.")
    recording = as_recording(x, exog)
    if model is None:
        if recording.drivers:
            raise ValueError("exog needs a model that reads it, such as select_lags(...).model.")
        return recording, None
    if not isinstance(model, Model):
        candidate = as_candidate(model, recording)
        if (model := candidate.model) is None:
            raise ValueError(
                f"Only the predictions of {candidate.name} are known, and an exponent needs its "
                "slopes. Use a lagspace model, or none."
            )
    return recording, model if model.is_fitted else model.fit(recording)


def _affordable_lags(recording: Recording, step: int) -> tuple[Lag, ...]:
    """As many lags as the gaps, the length and the trials leave rows for."""
    lengths = len(recording.present) // (20 * step), trial_length(recording) // (3 * step)
    return consecutive(max(2, min(recording.affordable(step, 0.2), *lengths, LAG_COUNTS[-1])), step)


def _sample(recording: Recording, lags: Sequence[Lag]) -> LagTable:
    times = recording.times(lags, least=LEAST_ROWS)
    table = recording.table(lags, times[evenly(len(times), FITTED_ROWS)])
    require_variation(table.target, "x")
    return table
