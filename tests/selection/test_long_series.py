import numpy as np
import pytest

import lagspace as ls
from lagspace.series.splits import evenly
from tests import processes


def plain_cv(x, lags, first, targets, neighbors, bandwidth):
    """Nadaraya-Watson, with each target left out, by its definition."""
    times = np.arange(first, len(x))
    past = np.column_stack([x[times - lag] for lag in lags]) / x.std() / bandwidth
    asked, known = evenly(len(times), targets), evenly(len(times), neighbors)
    errors = []
    for row in asked:
        others = known[known != row]
        squares = ((past[others] - past[row]) ** 2).sum(axis=1)
        weights = np.exp((squares.min() - squares) / 2)
        errors.append(x[times[row]] - np.average(x[times[others]], weights=weights))
    return np.mean(np.square(errors))


@pytest.mark.parametrize(
    ("x", "order", "neighbors"),
    [(processes.lags_1_and_3(20_000, 0), 3, 16_000), (ls.datasets.henon(20_000, rng=0), 2, 19_994)],
)
def test_an_orders_cv_is_exact_for_the_neighbours_that_it_had(x, order, neighbors):
    found = ls.select_order(x, 6, max_rows=300, rng=0)
    assert (found.order, found.neighbors[6]) == (order, 4000)
    assert found.neighbors[order] >= neighbors
    for d in order, 6:
        expected = plain_cv(x, range(1, d + 1), 6, 300, found.neighbors[d], found.bandwidth[d])
        assert found.cv[d] == pytest.approx(expected, rel=1e-3)


def test_a_weak_far_lag_survives_the_heat():
    x = processes.white(30_000, 0)
    for t in range(5, len(x)):
        x[t] += 0.5 * x[t - 1] + 0.4 * np.cos(1.5 * x[t - 5])
    found = ls.select_order(x, 7, rng=0)
    assert found.order == 5
    growth = found.rows / found.neighbors[5]
    assert found.model.bandwidth == pytest.approx(found.bandwidth[5] * growth ** (-1 / 9))


@pytest.mark.parametrize("x", [np.arange(15_000.0) % 7, processes.white(15_000, 0)])
def test_exact_and_useless_predictions_race_too(x):
    found = ls.select_order(x, 3, max_rows=1000, rng=0)
    assert found.order == (x[0] == x[7]) in found.plausible


def test_the_chosen_lags_and_their_absences_meet_all_the_rows():
    x = processes.lags_1_and_3(6000, 0)
    found = ls.select_lags(x, 4, max_rows=300)
    assert (found.lags, found.neighbors) == ([1, 3], 5996)
    assert found.cv == pytest.approx(plain_cv(x, [1, 3], 4, 300, None, found.bandwidth), rel=1e-3)
    alone = min(plain_cv(x, [3], 4, 300, None, width) for width in (0.05, 0.1, 0.2))
    assert found.without[1] == pytest.approx(alone, rel=0.02)


def test_twenty_drivers():
    drivers = {f"u{k}": processes.white(120, k) for k in range(20)}
    x = np.sin(2 * np.roll(drivers["u13"], 7)) + 0.1 * processes.white(120, 99)
    assert ls.select_lags(x, exog=drivers).lags == [("u13", 7)]
