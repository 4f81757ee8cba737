"""The periods with which a series repeats, found by the likelihood of structural models."""

import numpy as np
from scipy.special import logsumexp

from lagspace.forecasting.line import Line
from lagspace.forecasting.origins import trial_edges
from lagspace.series.lags import Lag
from lagspace.series.memory import lagged_products
from lagspace.series.patterns import detrended, strongest_cycle
from lagspace.series.recording import Recording
from lagspace.smoothing.structural import Season, Structures

#: Periods that calendars make. Any other has to be found, and pays for the search.
CALENDAR = (4, 5, 7, 12, 24, 52, 168, 365.25)
#: The harmonics with which periods are compared, and those that the best is then tried with.
USUAL, HARMONICS = 6, (2, 12, 26)
#: The last values that are scored, and the fewest models. Fewer values afford more.
SCORED, PILOTS = 600, 8
#: What a second season must add to the log likelihood.
SECOND = 5


def find_seasons(recording: Recording, longest: int, lags: tuple[Lag, ...]) -> list[Season]:
    """Up to two seasons that make the series likelier, given some lags of its drivers."""
    line, length = (
        Line.of(recording, bool(recording.present.min() > 0), lags),
        len(recording.present),
    )
    limit = min(longest - 1, np.diff(trial_edges(recording)).max() / 1.8)
    guesses = [_season(period, USUAL) for period in CALENDAR] + _guesses(recording, line)
    guesses = [each for each in dict.fromkeys(guesses) if 2 <= each.period <= limit]
    last = int(max([SCORED, *(3 * each.period for each in guesses)]))
    pilots = PILOTS * int(np.clip(SCORED // length, 1, 4))

    def evidence(seasons: list[Season]) -> float:
        scores = line.likelihoods(Structures.sample(pilots, seasons, len(lags)), recording, last)
        searches = sum(each.period not in CALENDAR for each in seasons)
        return float(logsumexp(scores) - searches * np.log(length))

    found: list[Season] = []
    to_beat = evidence(found)
    for _ in range(2):
        tried = {
            each: evidence([*found, each]) for each in guesses if each.period not in dict(found)
        }
        if not tried or max(tried.values()) <= to_beat:
            break
        period = max(tried, key=tried.__getitem__).period
        for each in sorted({_season(period, count) for count in HARMONICS} - set(tried)):
            tried[each] = evidence([*found, each])
        found.append(max(tried, key=tried.__getitem__))
        to_beat = max(tried.values()) + SECOND
    return found


def _season(period: float, harmonics: int) -> Season:
    return Season(period, min(harmonics, int(period // 2)))


def _guesses(recording: Recording, line: Line) -> list[Season]:
    """The strongest cycle; and, for a jagged season, the lag at which changes best repeat."""
    trials = [each for _, each, _ in line.trials(recording, 20_000)]
    values = max(trials, key=len)
    if len(times := np.flatnonzero(~np.isnan(values))) < 10:
        return []
    period = strongest_cycle(detrended(values[times], times, 2), times).period
    changes = np.nan_to_num(np.diff(values))
    repeat = 2 + int(lagged_products(changes - changes.mean(), len(changes) // 2 - 1)[2:].argmax())
    return [_season(period, USUAL), _season(round(period), USUAL), _season(repeat, HARMONICS[-1])]
