"""How far back a check looks by default: its AR's order, and the lags that it tests."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from lagspace.checking.curves import Curves
from lagspace.checking.drift import drift
from lagspace.checking.patterns import dominant_cycle
from lagspace.models.ar import AR, ar_by_aic
from lagspace.models.candidate import Candidate
from lagspace.runtime.seeds import spawned
from lagspace.runtime.types import Floats
from lagspace.series.lags import SERIES, Lag, parse_lags, reach
from lagspace.series.memory import lagged_products
from lagspace.series.recording import Recording

#: A check needs this many rows beyond those that fitting does.
LEAST_ROWS = 20
#: Test this many consecutive lags past the model's, and at least and at most this many.
EXTRA_LAGS, FEWEST_LAGS, MOST_LAGS = 3, 4, 36
#: An echo is sought this far back, within a quarter of the length, in so many of the first rows.
FURTHEST, ECHO_ROWS = 1000, 50_000
#: The chance that noise shows one. It adds to the false alarms, since its lag is then tested.
FALSE_ECHOES = 0.002
#: A trial this long gives a fair estimate of its own baseline.
LONG_TRIAL = 25


def default_model(recording: Recording, delay: int) -> AR:
    """The AR by AIC, without the further lags that would only stand in for a shifting baseline."""
    model, parts = ar_by_aic(recording, delay), recording.trials
    if len(recording.places) == 1 and len(model.inputs) > 1:
        statistics, is_trend, row = drift(Curves(recording.present).bounded, 99, spawned(0))
        shifts = statistics.argmax() == 0 and not is_trend
        parts = shifts * (np.arange(len(parts)) >= recording.times(())[row]).astype(np.intp)
    if not parts.any() or len(recording.present) < LONG_TRIAL * len(recording.places):
        return model
    baselines = pd.Series(recording.values).groupby(parts).transform("mean").to_numpy()
    within = ar_by_aic(recording.including({SERIES: recording.values - baselines}), delay)
    return min(model, within, key=lambda each: len(each.inputs))


def default_lags(
    candidates: Collection[Candidate], recording: Recording, delay: int
) -> tuple[tuple[Lag, ...], list[int]]:
    """The lags to test, and the lengths of the seasons or cycles that they were made to reach."""
    own = [lag for candidate in candidates for lag in candidate.inputs]
    longest = -(-max(reach(own), *(candidate.order for candidate in candidates)) // delay)
    seasons = [each for each in (*(c.season for c in candidates), *echoes(recording)) if each]
    near = [season // delay + 1 for season in seasons if season // delay < MOST_LAGS]
    count = min(max(longest + EXTRA_LAGS, FEWEST_LAGS, *near), MOST_LAGS)
    count = min(count, max(1, len(recording.present) // delay - LEAST_ROWS - len(own) - 2))
    # Where there are gaps or short trials, every further lag costs rows: keep a third of them.
    afforded = min(count, max(recording.affordable(delay, 1 / 3), int(bool(recording.drivers))))
    lags = [*parse_lags(afforded, delay, recording.drivers, least=0), *own]
    rows = len(recording.times(lags, 0))
    # A lag may yet step over regular gaps, and a season is worth more rows.
    for steps in [*range((afforded + 1) * delay, (count + 1) * delay, delay), *seasons]:
        kept = len(recording.times([*lags, Lag(SERIES, steps)], 0))
        lags += [Lag(SERIES, steps)] * (kept > rows * (0.5 if steps in seasons else 0.9))
    return tuple(dict.fromkeys(lags)) or parse_lags(1, delay, recording.drivers), seasons


def echoes(recording: Recording) -> list[int]:
    """A cycle that rules the series, a near lag that a short AR misses, and a far one; or 0s."""
    recording = recording.before(int(recording.times(())[:ECHO_ROWS][-1]) + 1)
    times, furthest = recording.times(()), min(len(recording.present) // 4, FURTHEST)
    cycle = dominant_cycle(recording.values[times], times)
    best = ar_by_aic(recording)
    short = AR(min(len(best.inputs), EXTRA_LAGS))
    return [
        round(cycle[0]) if cycle and len(recording.places) == 1 else 0,
        _echo(_errors(short, recording), FEWEST_LAGS + 1, min(MOST_LAGS, furthest)),
        _echo(_errors(best, recording), MOST_LAGS + 1, furthest),
    ]


def _errors(model: AR, recording: Recording) -> Floats:
    table = recording.table(model.inputs, recording.times(model.inputs))
    return recording.spread(table.target - model.fit_table(table).evaluate(table.past), table.times)


def _echo(errors: Floats, nearest: int, furthest: int) -> int:
    """The lag at which errors correlate most, if that is beyond chance; otherwise 0.

    Past the consecutive lags only a season is sought, and a season repeats with the same sign.
    """
    from scipy.special import ndtri

    if nearest > furthest or not (scale := np.nanstd(errors)):
        return 0
    filled = np.nan_to_num(errors / scale)
    sums = lagged_products(np.array([filled, filled**2, ~np.isnan(errors)]), furthest)
    products, squares, pairs = sums[:, nearest:]
    products = products.clip(min=0) if nearest > MOST_LAGS else np.abs(products)
    # Two wild values correlate at any distance, so the products must also agree among themselves.
    scores = products / np.sqrt(np.maximum(pairs, 1)) * (products**2 > 9 * squares)
    best = int(np.argmax(scores > 0.8 * scores.max()))  # a season, rather than a multiple of it
    best += int(scores[best : best + 2].argmax())
    return nearest + best if scores.max() > -ndtri(FALSE_ECHOES / 2 / len(scores)) else 0
