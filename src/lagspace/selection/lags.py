"""Which lags matter: the subset that cross-validates best."""

import math
from collections.abc import Sized
from itertools import combinations
from typing import Any

from lagspace.models.ar import AR
from lagspace.models.kernel_ar import KernelAR
from lagspace.runtime.arguments import MAX_HORIZON, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import LagLike, Lags, SeriesLike, Workers
from lagspace.selection.order import LEAST_ROWS, redundant_rows, scored_rows
from lagspace.selection.results import LagSelection
from lagspace.selection.subsets import Subset, SubsetSearch, one_fewer
from lagspace.series.inputs import as_recording
from lagspace.series.lags import most_recent, parse_lags
from lagspace.series.memory import fair_window
from lagspace.series.scale import require_variation
from lagspace.smoothing.cross_validation import Bandwidth, CrossValidation, narrowed

MAX_ROWS = 2000
#: Every pair is tried among this many of the most recent lags: two may matter only together.
PAIRED_LAGS = 12
MAX_CANDIDATES = 500


@checks_options
def select_lags(
    x: SeriesLike,
    max_lag: Lags = 10,
    *,
    exog: Any = None,
    horizon: int = 1,
    kernel: str = "gaussian",
    bandwidth: Bandwidth = None,
    delay: int = 1,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    workers: Workers = 1,
) -> LagSelection:
    """Choose the subset of lags, of the series and of its drivers, that predicts best.

    The search tries each lag and each pair of recent lags, then adds, drops or swaps one lag at
    a time while that lowers the penalised cross-validation error.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_lag : int or sequence
        How many lags of the series and of each driver to consider; or those lags themselves,
        with 0 for a driver's present value.
    exog : mapping, DataFrame or series, optional
        Drivers.
    horizon : int
        Predict this many steps ahead. Lags count back from the target, so they start here,
        or at `delay` if that is longer.
    max_rows : int or None
        On a longer series, score this many evenly spread targets. Past 4,000 rows, unless a
        `bandwidth` is given, their neighbours are thinned too; see :doc:`/order`.
    kernel, bandwidth, delay, theiler, workers
        As for `select_order`.

    Returns
    -------
    LagSelection
        The `lags`, the fitted `model`, and the `ranking` of every subset that was tried.

    Notes
    -----
    A subset of d lags, out of K candidates on n rows, scores ln CV + d ln(n K²) / n. As in
    `select_order`, CV is the lower of the kernel's and a linear fit's, and correlated errors raise
    the penalty. Rows less than `horizon` apart are left out of each other's estimates.

    References
    ----------
    Cheng and Tong, "On delay co-ordinates in stochastic dynamical systems", section 4, for CV. The
    search and its penalty are this library's.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.select_lags(ls.datasets.henon(500, noise=0.01, rng=0), 5).lags
    [1, 2]
    """
    horizon = check_integer("horizon", horizon, most=MAX_HORIZON)
    recording = as_recording(x, exog)
    if not isinstance(max_lag, Sized):
        skipped = max(horizon - delay, 0)
        max_lag = [skipped + k.steps for k in parse_lags(max_lag, delay, name="max_lag")]
    lags = parse_lags(max_lag, drivers=recording.drivers, name="max_lag")
    check_integer("the number of lags to choose from", len(lags), most=MAX_CANDIDATES)
    if any(not lag.is_driver and lag.steps < horizon for lag in lags):
        raise ValueError(f"At horizon={horizon}, lags of x below {horizon} are not yet known.")
    # Errors less than a horizon apart share their shocks, so such rows are no fair neighbours.
    least = max(theiler or 0, horizon - 1)
    table = recording.table(lags, recording.times(lags, least=2 * (LEAST_ROWS + least)))
    require_variation(table.target, "x")
    window = max(fair_window(table, theiler), least)
    scored = scored_rows(recording, table, max_rows)

    # The order's penalty, raised because the best of many lags looks good by chance.
    penalty = math.log(len(scored) * len(lags) ** 2) / len(scored)
    penalty *= redundant_rows(table, scored, window)
    search = SubsetSearch(
        CrossValidation(kernel, bandwidth, window), table, scored, penalty, workers
    )
    recent = most_recent(lags, PAIRED_LAGS)
    best = search.ranked_with([*combinations(range(len(lags)), 1), *combinations(recent, 2)])[0]
    while (ranking := search.ranked_with(_one_step_from(best, len(lags))))[0] != best:
        best = ranking[0]
    scores = search.scores

    def named(subset: Subset) -> tuple[LagLike, ...]:
        return tuple(lags[k].public for k in subset)

    cv, linear, width, neighbors = scores[best]
    for_all = float(narrowed(width, len(best), len(table.times) / neighbors)) if best else None
    smoother = KernelAR(named(best), for_all, kernel=kernel, theiler=window)
    is_linear = bool(best) and search.error(best) < cv
    return LagSelection(
        lags=list(named(best)),
        is_linear=is_linear,
        model=(AR(named(best)) if is_linear else smoother).fit(recording),
        cv=cv,
        bandwidth=width,
        baseline=scores[()].cv,
        linear=linear,
        without={lags[k].public: scores[tuple(j for j in best if j != k)].cv for k in best},
        candidates=tuple(lag.public for lag in lags),
        horizon=horizon,
        theiler=window,
        rows=len(table.times),
        scored_rows=len(scored),
        neighbors=neighbors,
        ranking={named(subset): scores[subset].cv for subset in ranking},
        linear_ranking={named(subset): scores[subset].linear for subset in ranking},
    )


def _one_step_from(subset: Subset, count: int) -> list[Subset]:
    smaller = one_fewer(subset)
    unused = [k for k in range(count) if k not in subset]
    return smaller + [tuple(sorted((*base, k))) for base in (subset, *smaller) for k in unused]
