"""How many lags matter: Cheng & Tong's cross-validated order."""

import math
from typing import Any

import numpy as np

from lagspace import defaults
from lagspace.models import least_squares
from lagspace.models.ar import AR
from lagspace.models.kernel_ar import MAX_ROWS, KernelAR
from lagspace.results.result import undecided
from lagspace.runtime.arguments import MAX_LAGS, check_integer
from lagspace.runtime.options import checks_options
from lagspace.runtime.types import Floats, Integers, Seed, SeriesLike, Workers
from lagspace.selection import uncertainty
from lagspace.selection.race import race
from lagspace.selection.results import OrderSelection
from lagspace.series.inputs import as_recording
from lagspace.series.lags import parse_lags
from lagspace.series.memory import fair_window, redundancy
from lagspace.series.recording import LagTable, Recording
from lagspace.series.scale import count_events, require_variation
from lagspace.series.splits import evenly
from lagspace.smoothing.cross_validation import Bandwidth, CrossValidation, narrowed

LEAST_ROWS, LEAST_EVENTS = 10, 10
#: The linear baseline is fitted on at most this many rows, besides those that are scored.
LINEAR_ROWS = 50_000


@checks_options
def select_order(
    x: SeriesLike,
    max_order: int = defaults.MAX_ORDER,
    *,
    exog: Any = None,
    kernel: str = "gaussian",
    bandwidth: Bandwidth = None,
    penalty: bool = True,
    delay: int = 1,
    theiler: int | None = None,
    max_rows: int | None = MAX_ROWS,
    rng: Seed = None,
    workers: Workers = 1,
) -> OrderSelection:
    """Choose how many lags predict best, by cross-validating a kernel regression.

    CV(d) is the mean squared leave-one-out error of the Nadaraya-Watson estimate from lags 1 to
    d. Every order is scored on the same rows. A linear AR is scored beside it, and is
    returned if it does better, unless `bandwidth` or ``penalty=False`` asks for the kernel alone.

    Parameters
    ----------
    x : series
        One series, or a list of trials.
    max_order : int
        Orders 0 to this are tried.
    exog : mapping, DataFrame or series, optional
        Drivers. Order d then has d lags of each, too.
    kernel : {"gaussian", "epanechnikov"}
        The kernel in each lag.
    bandwidth : float, sequence, "paper" or None
        In standard deviations of the series: the Gaussian's sd, or Epanechnikov's reach. Each
        order takes the best of a sequence. "paper" is n^(-1/(2d+1)). By default the best is
        sought in steps of √2, as far as CV keeps falling, and then in half steps.
    penalty : bool
        Minimise log CV + d ln(n) / n. With False, minimise CV itself, as the paper does. That
        suits its fixed bandwidth; with one that CV chooses, it often finds lags in white noise.
    delay : int
        Order d uses lags delay, 2 delay, ..., d delay.
    theiler : int, optional
        Leave out the rows within this many samples of the target, too. By default, those that
        would give it away: none, unless the series is smooth or the nearest lag is past 1.
    max_rows : int or None
        On a longer series, score this many evenly spread targets. Past 12,000 rows, unless a
        `bandwidth` is given, their neighbours are thinned too; see :doc:`/order`.
    rng, workers
        The seed, which affects the uncertainty and never the order, and the threads; see
        :doc:`/conventions`.

    Returns
    -------
    OrderSelection
        The `order`, the fitted `model`, `cv` by order, and how sure the choice is.

    Notes
    -----
    CV(d) is the mean over t of (x[t] - f(t))², where f(t) is the prediction of a `KernelAR` on d
    lags that was made without row t. The uncertainty is from a block bootstrap of those terms.
    Where successive errors are correlated, the penalty is multiplied by 1 + 2 Σ ρ(k) ρ'(k), with ρ
    and ρ' the autocorrelations of the errors and of the series.

    References
    ----------
    Cheng and Tong, "On delay co-ordinates in stochastic dynamical systems", section 4.

    Examples
    --------
    >>> import lagspace as ls
    >>> ls.select_order(ls.datasets.henon(500, noise=0.01, rng=0)).order
    2
    """
    max_order, recording = (
        check_integer("max_order", max_order, most=MAX_LAGS),
        as_recording(x, exog),
    )
    lags = sorted(parse_lags(max_order, delay, recording.drivers), key=lambda lag: lag.steps)
    table = recording.table(lags, recording.times(lags, least=LEAST_ROWS + len(lags)))
    require_variation(table.target, "x")
    window, channels = fair_window(table, theiler), len(lags) // max_order
    scored = scored_rows(recording, table, max_rows)
    sizes, repeats = channels * np.arange(max_order + 1.0), redundant_rows(table, scored, window)
    weight = repeats * math.log(len(scored)) / len(scored) if penalty else 0.0
    lines = linear_errors(table, scored)[::channels]
    method = CrossValidation(kernel, bandwidth, window, workers)
    scores, neighbors, allowance = race(method, table, scored, channels, weight, lines[1:])
    left_in = np.vstack([(table.target - table.target.mean())[scored] ** 2, scores.left_in])
    errors = np.array([[mean_errors(table, scored, window), *scores.left_out], lines])
    cv, linear = errors.mean(axis=2)
    contending = errors if penalty and bandwidth is None else errors[:1]

    order = int(uncertainty.criterion(contending.mean(axis=2).min(axis=0), sizes, weight).argmin())
    is_linear = bool(order and contending[:, order].mean(axis=1).argmin())
    blocks = uncertainty.block_means(contending, repeats)
    resampled = uncertainty.resampled_cv(blocks, rng)
    cv_error = resampled[:, 0].std(axis=0)
    resampled[:, 0, 1:] *= allowance  # having had fewer neighbours is no evidence against an order
    criteria = uncertainty.criterion(resampled.min(axis=1), sizes, weight)
    choices, as_good = criteria.argmin(axis=1), (criteria <= criteria[:, [order]]).mean(axis=0)
    best = blocks[blocks.mean(axis=2).argmin(axis=0), np.arange(max_order + 1)]
    gains = best[max(order - 1, 0)] - best[order]
    needed = uncertainty.rows_needed(gains, len(scored)) + max_order * delay if order else np.nan

    bandwidths, chosen = [np.nan, *scores.bandwidths.tolist()], lags[: channels * order]
    growth = len(table.times) / neighbors[order - 1]
    width = float(narrowed(bandwidths[order], len(chosen), growth)) if order else None
    model = AR(chosen) if is_linear else KernelAR(chosen, width, kernel=kernel, theiler=window)
    with np.errstate(invalid="ignore", divide="ignore"):
        pacf = np.sqrt(np.fmax(0, 1 - cv[1:] / cv[:-1]))
    return OrderSelection(
        order=order,
        is_linear=is_linear,
        plausible=np.flatnonzero(as_good >= uncertainty.PLAUSIBLE).tolist(),
        plain_order=int(uncertainty.criterion(cv, sizes, 0).argmin()),
        at_limit=order == max_order,
        model=model.fit(recording),
        cv=_by_order(cv),
        cv_error=_by_order(cv_error),
        rss=_by_order(left_in.mean(axis=1)),
        bandwidth=dict(enumerate(bandwidths)),
        pacf=dict(enumerate(pacf.tolist(), 1)),
        linear=_by_order(linear),
        underfit=float(np.mean(choices < order)),
        overfit=float(np.mean(choices > order)),
        length_needed=float(np.ceil(needed)),
        theiler=window,
        rows=len(table.times),
        scored_rows=len(scored),
        neighbors=dict(enumerate([len(table.times), *neighbors.tolist()])),
        cv_by_bandwidth=dict(enumerate(scores.tried, 1)),
    )


def scored_rows(recording: Recording, table: LagTable, max_rows: int | None) -> Integers:
    """The rows whose values are predicted."""
    scored = recording.thinned(table.times, max_rows)
    if (events := count_events(table.target[scored])) < LEAST_EVENTS < len(scored) / 2:
        undecided(
            f"Only {events} of the {len(scored):,} rows that are scored differ from the usual "
            "value: too few events to tell. Sum x over longer steps."
        )
    return scored


def mean_errors(table: LagTable, scored: Integers, theiler: int) -> Floats:
    """Order 0: each scored row's squared error under the mean of the rows outside its window."""
    centred, clock = table.target - table.target.mean(), table.clock
    totals, times = np.append(0, centred.cumsum()), clock[scored]
    first, stop = clock.searchsorted(times - theiler), clock.searchsorted(times + theiler, "right")
    others = (totals[-1] - totals[stop] + totals[first]) / (len(clock) - stop + first)
    errors: Floats = (centred[scored] - others) ** 2
    return errors


def linear_errors(table: LagTable, scored: Integers) -> Floats:
    """(order, scored row): the squared left-out error of a line in the first 0, 1, ... lags."""
    used = np.union1d(scored, evenly(len(table.times), LINEAR_ROWS))
    errors = least_squares.leave_one_out(table.past[used], table.target[used])
    squares: Floats = errors[used.searchsorted(scored)].T ** 2
    return squares


def redundant_rows(table: LagTable, scored: Integers, window: int) -> float:
    """How many of the scored rows count as one, by the errors of a linear fit to all the lags."""
    if not window:
        return 1.0
    first = table.take(np.arange(min(len(table.times), LINEAR_ROWS)))
    errors = least_squares.left_out(first.past, first.target)
    return 1 + (redundancy(errors, first, window) - 1) * len(scored) / len(table.times)


def _by_order(values: Floats) -> dict[int, float]:
    return dict(enumerate(values.tolist()))
