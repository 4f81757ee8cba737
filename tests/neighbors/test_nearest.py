import numpy as np
import pytest
from scipy.spatial import cKDTree

from lagspace.forecasting.analogues import draw
from lagspace.neighbors.nearest import Nearest

RAMP = np.arange(100.0)


def test_the_window_is_excluded_before_neighbours_are_chosen():
    _, found = Nearest(RAMP[:, None], RAMP).query(np.array([[95.0]]), 5, np.array([95.0]), 10)
    assert found.tolist() == [[84, 83, 82, 81, 80]]


def test_too_few_points_outside_the_window():
    with pytest.raises(ValueError, match="at least 126 rows"):
        Nearest(RAMP[:, None], RAMP).query(np.array([[50.0]]), 5, np.array([50.0]), 60)


def test_a_draw_covers_the_ball_or_takes_the_nearest():
    queries = np.array([[50.0]] * 200 + [[130.0]])
    found, empty = draw(cKDTree(RAMP[:, None]), queries, 2, np.random.default_rng(0))
    assert set(found[:-1]) == {48, 49, 50, 51, 52}
    assert (found[-1], empty.sum()) == (99, 1)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("seed", range(48))
def test_the_nearest_equal_a_search_of_every_pair(seed):
    rng = np.random.default_rng(seed)
    n, dim = rng.choice([2, 32, 33, 700]), rng.choice([1, 2, 9])
    theiler = min(rng.choice([0, 3, 90]), (n - 2) // 2)
    count = min(rng.choice([1, 2, 40, 300]), n - 2 * theiler - 1)
    x = rng.normal(size=(n, dim))
    points = [x, x.round(), x.cumsum(axis=0), 0 * x][seed % 4]
    clock, rows = np.arange(n, dtype=float), np.arange(0, n, 2)
    distances = np.linalg.norm(points[rows, None] - points, axis=2)
    distances[abs(clock[rows, None] - clock) <= theiler] = np.inf
    nearest = np.sort(distances)[:, :count]
    for slack in 0, 1:
        query = Nearest(points, clock, slack).query
        found, positions = query(points[rows], count, clock[rows], theiler)
        np.testing.assert_allclose(found, np.take_along_axis(distances, positions, 1))
        assert (np.diff(np.sort(positions)) > 0).all()
        assert (found <= (1 + slack + 1e-12) * nearest).all()
