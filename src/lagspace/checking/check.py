"""Does the model miss something, and at which lag?"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lagspace import defaults
from lagspace.bootstrap.stepdown import require_replicates
from lagspace.checking.comparison import Comparison
from lagspace.checking.examination import Examination
from lagspace.checking.reach import LEAST_ROWS, default_lags, default_model
from lagspace.checking.settings import Settings
from lagspace.checking.verdict import Check
from lagspace.models.candidate import as_candidate, shared_times
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Lags, Seed, SeriesLike, Workers
from lagspace.series.artifacts import cause_of, spikes
from lagspace.series.inputs import as_recording
from lagspace.series.lags import consecutive, parse_lags
from lagspace.series.scale import require_variation

MAX_ROWS = 65_536


def check(
    x: SeriesLike,
    model: Any = None,
    *,
    lags: Lags | None = None,
    exog: Any = None,
    level: float = defaults.LEVEL,
    n_resamples: int = defaults.N_RESAMPLES,
    keep_outliers: bool = False,
    delay: int = 1,
    theiler: int = 0,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Check:
    """Test whether a model misses something, and name the lags where it does.

    There are two verdicts, each corrected for everything that it tries. `mean`: could a better
    model predict the value? `dependence`: is the residual anything but independent noise?
    Changing volatility counts for the second, and not for the first.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    model : optional
        A lagspace model, a fitted statsmodels or arch result (:doc:`/check` lists the classes),
        or one-step predictions of `x`. By default, the AR whose order has the lowest AIC.
    lags : int or sequence, optional
        The lags to test. By default they run three past the model's, and reach any cycle or
        season that the series shows.
    exog : mapping, DataFrame or series, optional
        Drivers, tested at the same lags. Put 0 among `lags` to test their present value.
    level : float
        The false-alarm rate of each verdict.
    n_resamples : int
        The number of replicates behind each verdict.
    keep_outliers : bool
        By default a few lone wild values are treated as gaps, if nothing in the past explains
        them, and the result says so.
    delay : int
        The spacing of the lags of an oversampled series. The rows that are tested are as far apart.
    theiler : int
        ρ and ξ ignore pairs this close in time. The other statistics count no pairs, so they need
        no such window.
    max_rows : int or None
        On a longer series, use this many evenly spread rows, or more if its events are rare.
    rng, workers
        The seed of the replicates, and the threads; see :doc:`/conventions`.

    Returns
    -------
    Check
        Its `mean` and `dependence` each give a `pvalue`, whether the model is `rejected`, and the
        `lags` at fault.

    See Also
    --------
    compare : Several models on the same rows.
    significance : Single indicators, against a null of your choice.

    Notes
    -----
    For functions g of a lag, of two lags or of time, the mean's statistic is s' V⁻¹ s, with the
    score s = Σ g r over the residuals r, and V = Σ g g' r². Its replicates flip the residuals'
    signs. Dependence takes the same statistic of the residuals' sizes, and Manuca & Savit's ρ and
    ξ, against shuffled residuals. Each verdict sets its largest statistic against the largest in
    each replicate.

    References
    ----------
    Manuca and Savit (1995), Santa Fe Institute working paper 95-09-075, section II.

    Tsay (1986), Nonlinearity tests for time series, Biometrika 73, 461-466.

    Westfall and Young (1993), Resampling-Based Multiple Testing, Wiley.

    Examples
    --------
    >>> import lagspace as ls
    >>> found = ls.check(ls.datasets.sunspots(), ls.AR(9), rng=0)
    >>> found.mean.rejected, 2 in found.mean.lags
    (True, True)
    """
    return compare(
        x,
        {"": model},
        lags=lags,
        exog=exog,
        level=level,
        n_resamples=n_resamples,
        keep_outliers=keep_outliers,
        delay=delay,
        theiler=theiler,
        max_rows=max_rows,
        rng=rng,
        workers=workers,
    )[""]


@checks_options
def compare(
    x: SeriesLike,
    models: Mapping[str, Any],
    *,
    lags: Lags | None = None,
    exog: Any = None,
    level: float = defaults.LEVEL,
    n_resamples: int = defaults.N_RESAMPLES,
    keep_outliers: bool = False,
    delay: int = 1,
    theiler: int = 0,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> Comparison:
    """Check several models on the same rows and lags, and set them in one table.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    models : mapping
        From names to anything that `check` takes.
    lags, exog, level, n_resamples, keep_outliers, delay, theiler, max_rows, rng, workers
        As for `check`.

    Returns
    -------
    Comparison
        A mapping from each name to its `Check`, with a test of each model's error against the
        smallest.

    Notes
    -----
    Errors are held out wherever the model allows. The test is Diebold and Mariano's, that the
    squared errors have the same mean, with Bonferroni's allowance for the pairs of models.

    References
    ----------
    Diebold and Mariano (1995), Comparing predictive accuracy, Journal of Business and Economic
    Statistics 13, 253-263.

    Examples
    --------
    >>> import lagspace as ls
    >>> x = ls.datasets.henon(400, noise=0.01, rng=0)
    >>> found = ls.compare(x, {"line": ls.AR(2), "curve": ls.Polynomial("x1^2 + x2")}, rng=0)
    >>> found["line"].mean.rejected, found["curve"].mean.rejected
    (True, False)
    """
    if not isinstance(models, Mapping) or not models:
        raise TypeError("models must map names to models, such as {'linear': AR(2)}.")
    require_replicates(n_resamples, level)
    settings = Settings(level, n_resamples, theiler, workers, *streams(rng, 3))
    original = as_recording(x, exog)
    cause = cause_of(wild := spikes(original.values), original)
    wild = wild[:0] if keep_outliers or cause else wild
    recording = original.without(wild)

    if any(model is None for model in models.values()):
        recording.times(consecutive(1, delay), least=LEAST_ROWS + 2)
    candidates = {
        name: as_candidate(default_model(recording, delay) if model is None else model, original)
        for name, model in models.items()
    }
    if lags is None:
        tested, seasons = default_lags(candidates.values(), recording, delay)
        if cause and cause not in tested and 0 < cause.steps < len(recording.present) // 4:
            tested += (cause,)
    else:
        tested, seasons = parse_lags(lags, delay, recording.drivers), []
    times = shared_times(recording, candidates.values(), tested, LEAST_ROWS, theiler)
    for name in dict.fromkeys(lag.channel for lag in tested if lag.is_driver):
        driver = recording.channel(name)
        require_variation(driver[~np.isnan(driver)], f"The driver {name!r}")
    heights = original.values[wild] - np.median(recording.present)
    # Errors less than a delay apart share their shocks, so only one phase of the rows is tested.
    phase = times[times % delay == np.bincount(times % delay).argmax()]
    if len(phase) < (least := LEAST_ROWS + max(len(each.inputs) for each in candidates.values())):
        raise ValueError(
            f"x is too short: this needs {least} rows that are delay={delay} apart, and it gives "
            f"{len(phase)}."
        )
    times = phase
    used = times[recording.thinned(times, max_rows)]
    examination = Examination(
        recording, used, len(times), tested, seasons, heights, settings, cause
    )
    return Comparison({name: examination.of(each) for name, each in candidates.items()})
