"""Does the model miss something, and at which lag?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lagspace import defaults
from lagspace.checking.examination import examine
from lagspace.checking.settings import Settings
from lagspace.checking.verdict import Check, Comparison
from lagspace.models.candidate import Candidate, as_candidate, shared_times
from lagspace.models.polynomial import ar_by_aic
from lagspace.runtime.arguments import check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.seeds import streams
from lagspace.runtime.types import Lags, Seed, SeriesLike, Workers
from lagspace.series.artifacts import spikes
from lagspace.series.inputs import as_recording
from lagspace.series.lags import SERIES, Lag, consecutive, parse_lags, reach
from lagspace.series.recording import Recording
from lagspace.series.splits import at_random

MAX_ROWS = 65_536
LEAST_ROWS = 20
#: By default, test this many lags past the model's, and at least and at most this many.
EXTRA_LAGS, FEWEST_LAGS, MOST_LAGS = 3, 4, 36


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

    There are two verdicts, each corrected for all the lags and radii tried. `mean`: could a
    better model predict the value? `dependence`: is the residual anything but independent
    noise? Changing volatility counts for the second, and not for the first.

    Parameters
    ----------
    x : series
    model : optional
        A lagspace model, a fitted statsmodels or arch result, or one-step predictions of `x`.
        By default, the AR whose order has the lowest AIC.
    lags : int or sequence, optional
        The lags to test. By default they run three past the model's.
    exog : mapping, DataFrame or series, optional
        Drivers, tested at the same lags. Put 0 among `lags` to test their present value.
    level : float
        The false-alarm rate of each verdict.
    n_resamples : int
    keep_outliers : bool
        By default a few lone wild values are treated as gaps, and the result says so.
    delay : int
        The spacing of the lags of an oversampled series.
    theiler : int
        Dependence ignores pairs this close in time. The mean verdict holds its level without.
    max_rows : int or None
        On a longer series the mean uses this many rows, chosen by the seed, and dependence,
        whose cost is quadratic, a 32nd as many (but no fewer than 512).
    rng, workers
        See :doc:`/conventions`.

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

    `models` maps names to anything that `check` takes. The options are those of `check`.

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
    check_integer("n_resamples", n_resamples, least=int(np.ceil(1 / level)) - 1)
    subset_seed, *seeds = streams(rng, 5)
    settings = Settings(level, n_resamples, theiler, max_rows, workers, *seeds)
    original = as_recording(x, exog)
    values = original.values.copy()
    wild = np.zeros(0, np.intp) if keep_outliers else spikes(values, original.drivers.values())
    values[wild] = np.nan
    recording = original.including({SERIES: values})

    recording.times(consecutive(1, delay), least=LEAST_ROWS + 2)
    candidates = {
        name: as_candidate(ar_by_aic(recording, delay) if model is None else model, original)
        for name, model in models.items()
    }
    tested = (
        parse_lags(lags, delay, recording.drivers)
        if lags is not None
        else _default_lags([*candidates.values()], recording, delay)
    )
    times = shared_times(recording, candidates.values(), tested, LEAST_ROWS, theiler)
    used = times[at_random(len(times), max_rows, subset_seed)]
    return Comparison(
        {
            name: examine(candidate, recording, used, tested, len(times), len(wild), settings)
            for name, candidate in candidates.items()
        }
    )


def _default_lags(
    candidates: Sequence[Candidate], recording: Recording, delay: int
) -> tuple[Lag, ...]:
    own = [lag for candidate in candidates for lag in candidate.inputs]
    longest = -(-max(reach(own), *(candidate.order for candidate in candidates)) // delay)
    own += [Lag(SERIES, candidate.season) for candidate in candidates if candidate.season]
    count = min(max(longest + EXTRA_LAGS, FEWEST_LAGS), MOST_LAGS)
    # In short trials every further lag costs rows: keep at least a third of them.
    count = max(1, min(count, max(longest, recording.affordable(delay, 1 / 3))))
    return tuple(dict.fromkeys([*parse_lags(count, delay, recording.drivers), *own]))
