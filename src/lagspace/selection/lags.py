"""Which lags matter: the subset that cross-validates best."""

import math
from collections.abc import Iterable, Sized
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from lagspace.models.ar import AR
from lagspace.models.kernel_ar import KernelAR
from lagspace.runtime.arguments import MAX_HORIZON, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Integers, LagLike, Lags, SeriesLike, Workers
from lagspace.runtime.workers import run
from lagspace.selection.order import LEAST_ROWS, linear_errors, mean_errors, redundant_rows
from lagspace.selection.results import LagSelection
from lagspace.selection.uncertainty import criterion
from lagspace.series.inputs import as_recording
from lagspace.series.lags import most_recent, parse_lags
from lagspace.series.memory import fair_window
from lagspace.series.recording import LagTable
from lagspace.series.scale import require_variation
from lagspace.series.splits import evenly
from lagspace.smoothing.cross_validation import Bandwidth, CrossValidation

Subset = tuple[int, ...]

MAX_ROWS = 2000
#: Every pair is tried among this many of the most recent lags: two may matter only together.
PAIRED_LAGS = 12
MAX_CANDIDATES = 200


class Score(NamedTuple):
    """A subset's mean squared errors, and the kernel's bandwidth."""

    cv: float
    linear: float
    bandwidth: float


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
    kernel, bandwidth, delay, theiler, max_rows, workers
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
    window, scored = max(fair_window(table, theiler), least), evenly(len(table.times), max_rows)

    # The order's penalty, raised because the best of many lags looks good by chance.
    penalty = math.log(len(scored) * len(lags) ** 2) / len(scored)
    penalty *= redundant_rows(table, scored, window)
    score = partial(_score, CrossValidation(kernel, bandwidth, window), table, scored)
    scores: dict[Subset, Score] = {(): score(())}

    def error(subset: Subset) -> float:
        cv, linear, _ = scores[subset]
        return min(cv, linear) if bandwidth is None else cv

    def ranked_with(subsets: Iterable[Subset]) -> list[Subset]:
        new = [subset for subset in dict.fromkeys(subsets) if subset not in scores]
        scores.update(zip(new, run(score, new, workers, "Trying lags"), strict=True))
        tried = list(scores)
        errors, sizes = np.array([(error(subset), len(subset)) for subset in tried]).T
        return [tried[k] for k in criterion(errors, sizes, penalty).argsort(kind="stable")]

    recent = most_recent(lags, PAIRED_LAGS)
    best = ranked_with([*combinations(range(len(lags)), 1), *combinations(recent, 2)])[0]
    while (ranking := ranked_with(_one_step_from(best, len(lags))))[0] != best:
        best = ranking[0]

    def named(subset: Subset) -> tuple[LagLike, ...]:
        return tuple(lags[k].public for k in subset)

    cv, linear, width = scores[best]
    smoother = KernelAR(named(best), width if best else None, kernel=kernel, theiler=window)
    is_linear = bool(best) and error(best) < cv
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
        ranking={named(subset): scores[subset].cv for subset in ranking},
        linear_ranking={named(subset): scores[subset].linear for subset in ranking},
    )


def _score(method: CrossValidation, table: LagTable, scored: Integers, subset: Subset) -> Score:
    table = table.columns(subset)
    linear = float(linear_errors(table, scored)[-1].mean())
    if not subset:
        return Score(float(mean_errors(table, method.theiler)[scored].mean()), linear, np.nan)
    scores = method.score(table, scored)
    return Score(float(scores.left_out[0].mean()), linear, float(scores.bandwidths[0]))


def _one_step_from(subset: Subset, count: int) -> list[Subset]:
    smaller = [tuple(k for k in subset if k != dropped) for dropped in subset]
    unused = [k for k in range(count) if k not in subset]
    return smaller + [tuple(sorted((*base, k))) for base in (subset, *smaller) for k in unused]
