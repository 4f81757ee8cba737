"""From a series to a short equation, and its verdict."""

from typing import Any

from lagspace import defaults
from lagspace.building.guarded import guarded
from lagspace.building.result import Build, Step
from lagspace.building.search import LEAST_ROWS, Builder
from lagspace.building.validation import (
    fits_worse,
    forecasts_worse,
    lowest_aic,
    validate,
    with_lags_of,
)
from lagspace.building.verdict import Judge
from lagspace.checking.reach import default_lags
from lagspace.models.ar import ar_by_aic
from lagspace.models.candidate import Candidate
from lagspace.models.polynomial import Polynomial
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Lags, Seed, SeriesLike, Workers
from lagspace.selection.fits import Fits
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, consecutive, parse_lags
from lagspace.series.recording import Recording
from lagspace.series.scale import require_variation

MAX_ROWS = 8192
#: By default the search has this many lags, if there are so many points for each.
LAGS, POINTS_A_LAG = 12, 8


@checks_options
def build_model(
    x: SeriesLike,
    max_lag: Lags | None = None,
    *,
    exog: Any = None,
    degree: int = defaults.DEGREE,
    thresholds: bool = True,
    level: float = defaults.LEVEL,
    n_resamples: int = defaults.N_RESAMPLES,
    delay: int = 1,
    theiler: int = 0,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Build:
    """Find a short equation for a series, and check it.

    The search adds, drops and swaps lags, drivers, products, powers and thresholds. For a series
    that is never negative, it also tries the root and log scales.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_lag : int or sequence, optional
        How many lags to search, or which. By default 12, or the order of the AR with the lowest
        AIC if that is more; fewer if the series is short or gappy; and the lag of any season.
        Nonlinear terms take the nearest 12 lags of each channel, and 36 in all.
    exog : mapping, DataFrame or series, optional
        Drivers, searched at the same lags. Put 0 among the lags to allow their present value.
    degree : int
        The most lags in a product.
    thresholds : bool
        Whether terms may be steps and hinges, and steps times a lag.
    level : float
        The false-alarm rate of each of the check's verdicts.
    n_resamples : int
        The number of the check's replicates.
    delay : int
        The spacing of the lags of an oversampled series.
    theiler : int
        As for `check`.
    max_rows : int or None
        The search uses at most this many evenly spread rows. The coefficients come from all.
    rng : int or Generator, optional
        The check's seed. The search draws no random numbers.
    workers : int or callable
        Threads, or a map. See :doc:`/conventions`.

    Returns
    -------
    Build
        Its `model` is a fitted `Polynomial`, `check` is the verdict on it, and `steps` say what
        each term gains. Where an AR forecasts better than any short equation, that is the model.

    See Also
    --------
    check : Its `suggestions` are one step of the same search.
    select_lags : The lags that matter, with no equation.

    Notes
    -----
    The search lowers n ln(RSS) + Σ (ln n - 2 ln p) over the terms, where p is a term's prior
    probability: an extended BIC. The held-out error comes from a second search that sees only
    the first three quarters of the rows. :doc:`/build` gives the method and its measured accuracy.

    References
    ----------
    Chen and Chen (2008), "Extended Bayesian information criteria for model selection with large
    model spaces", Biometrika 95.

    Examples
    --------
    >>> import lagspace as ls
    >>> built = ls.build_model(ls.datasets.cubic_henon(500, rng=0), 8, rng=0)
    >>> built.model.equation
    'x = 1 + 0.3 x2 - 1.4 x1^2 + 0.2 x3^3'
    """
    recording = as_recording(x, exog)
    wanted = _default_lags(recording, delay) if max_lag is None else max_lag
    lags = parse_lags(wanted, delay, recording.drivers, name="max_lag")
    builder = Builder.of(lags, degree, thresholds, max_rows)
    require_variation(builder.table(recording).target, "x")
    options = {"level": level, "n_resamples": n_resamples, "delay": delay, "theiler": theiler}
    seed = int(spawned(rng).integers(2**63))
    judge = Judge(builder, max_lag is None, {**options, "rng": seed, "workers": workers})

    found, clean = builder.best(recording, workers)

    def search(earlier: Recording) -> Polynomial:
        return guarded(builder.on_scale(earlier, found.model.transform).model)

    validation = validate(search, builder, clean, delay)
    linear = with_lags_of(found.model, lowest_aic(builder, clean, delay)).fit(clean)
    first = guarded(found.model.fit(clean))
    unsafe = forecasts_worse(first, validation, clean, delay)
    worse = (unsafe or fits_worse(builder, found, linear, clean)) and first.text != linear.text
    chosen = judge.checked(linear, clean) if worse else judge.repaired(first, clean)
    # An AR that only fits a little better, and fails, is no match for an equation that passes.
    if worse and not unsafe and chosen.check.mean.rejected:
        own = judge.repaired(first, clean)
        chosen = chosen if own.check.mean.rejected else own
    model, verdict, last = chosen
    gave_way, repaired = model is linear, model is not linear and model is not first
    if repaired:  # the held-out error is that of the whole procedure
        validation = validate(
            lambda part: judge.repaired(search(part), part).model, last, clean, delay
        )
    return Build(
        model=model,
        equation=model.equation,
        terms=model.text,
        steps=_steps(model, last, clean),
        check=verdict,
        rmse=validation.rival_rmse if gave_way else validation.rmse,
        linear_rmse=validation.linear_rmse,
        held_out_rows=validation.rows,
        repaired=repaired,
        set_aside=found.model.text if gave_way else None,
        lags=tuple(lag.public for lag in sorted(last.lags)),
        outliers=len(recording.present) - len(clean.present),
    )


def _default_lags(recording: Recording, delay: int) -> list[int]:
    """As many as the AR with the lowest AIC needs or the length affords, and any far season."""
    length, linear = (
        len(recording.times(consecutive(1, delay), LEAST_ROWS)),
        ar_by_aic(recording, delay),
    )
    wanted = max(min(LAGS, length // POINTS_A_LAG // delay), len(linear.lags))
    # Gaps may cost half the rows, or three quarters for the first few lags.
    afforded = max(recording.affordable(delay), min(recording.affordable(delay, 1 / 4), 3))
    count = max(1, min(wanted, afforded, (length - LEAST_ROWS) // delay))
    tested, seasons = default_lags([Candidate("", linear)], recording, delay)
    far = [k for k in seasons if k > count * delay and Lag(SERIES, k) in tested]
    return [*range(delay, count * delay + 1, delay), *far]


def _steps(model: Polynomial, builder: Builder, recording: Recording) -> list[Step]:
    """The model's terms, each the one that does most beside those before it."""
    times = builder.table(recording).times
    table = model.transform.table(recording.table(model.inputs, times))
    fits, names, steps = Fits(table), dict(zip(model.terms, model.names, strict=True)), []
    fit = fits.fit(())
    while names:
        trials = {term: fits.fit((*fit.terms, term)) for term in names}
        term = min(trials, key=lambda term: trials[term].rss)
        gain, fit = 1 - trials[term].rss / fit.rss, trials[term]
        steps.append(Step(names.pop(term), gain, (fit.rss / fits.rows) ** 0.5))
    return steps
