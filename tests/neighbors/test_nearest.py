import numpy as np
import pytest

from lagspace.neighbors.nearest import Nearest, closest

RAMP = np.arange(100.0)


def test_the_window_is_excluded_before_neighbours_are_chosen():
    _, found = Nearest(RAMP[:, None], RAMP).query(np.array([[95.0]]), 5, np.array([95.0]), 10)
    assert found.tolist() == [[84, 83, 82, 81, 80]]


@pytest.mark.parametrize("theiler", [0, 3, 60])
def test_against_every_distance(theiler):
    points, clock = np.random.default_rng(0).normal(size=(400, 2)).cumsum(axis=0), np.arange(400.0)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    distances[np.abs(clock[:, None] - clock) <= theiler] = np.inf
    found, _ = Nearest(points, clock).query(points, 4, clock, theiler)
    np.testing.assert_allclose(found, np.sort(distances)[:, :4])


def test_too_few_points_outside_the_window():
    with pytest.raises(ValueError, match="at least 126 rows"):
        Nearest(RAMP[:, None], RAMP).query(np.array([[50.0]]), 5, np.array([50.0]), 60)


def test_a_draw_covers_the_ball_or_takes_the_nearest():
    queries = np.array([[50.0]] * 200 + [[130.0]])
    found, empty = Nearest(RAMP[:, None], RAMP).draw(queries, 2, np.random.default_rng(0))
    assert set(found[:-1]) == {48, 49, 50, 51, 52}
    assert (found[-1], empty.sum()) == (99, 1)


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("seed", range(24))
def test_the_closest_equals_a_search_of_every_pair(seed):
    rng = np.random.default_rng(seed)
    n, dim, theiler = rng.choice([2, 32, 33, 700]), rng.choice([1, 2, 9]), rng.choice([0, 3, 90])
    x = rng.normal(size=(n, dim))
    points = [x, x.round(), x.cumsum(axis=0), 0 * x][seed % 4]
    clock, rows = np.arange(n, dtype=float), np.arange(0, n, 2)
    distances = np.linalg.norm(points[rows, None] - points, axis=2)
    distances[abs(clock[rows, None] - clock) <= theiler] = np.inf
    found, positions = closest(points, clock, rows, theiler)
    np.testing.assert_allclose(found, distances.min(axis=1))
    np.testing.assert_allclose(found, distances[np.arange(len(rows)), positions])
