import tracemalloc

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import cKDTree

import lagspace as ls
from lagspace.neighbors import pairs
from lagspace.neighbors.columns import Variable
from tests import plain

pytestmark = pytest.mark.usefixtures("instruction_set")


def awkward_points(rng, n, m):
    kind = rng.integers(6)
    x = rng.standard_normal((n, m))
    return [
        x,
        x.round(1),
        rng.integers(3, size=(n, m)).astype(float),
        rng.standard_cauchy((n, m)),
        x.cumsum(axis=0) / 10,
        1e9 + 1e-6 * rng.integers(10**6, size=(n, m)),  # these differ only in their last bits
    ][kind]


@pytest.mark.parametrize("seed", range(60))
def test_counts_equal_a_double_loop(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.choice([2, 9, 100, 511, 512, 513, 1100, 1700]), rng.choice([1, 2, 3, 5, 8, 32])
    points = awkward_points(rng, n, m)
    radius = rng.choice([0.1, 0.3, 1, 2], m) * (1 + m // 4)
    theiler = rng.choice([0, 0, 1, 7, 600])
    assert ls.count_pairs(points, radius, theiler=theiler) == plain.count(points, radius, theiler)


@pytest.mark.parametrize(
    ("points", "radius", "expected"),
    [([0, 10, 20, 30], 1, 0), (range(1, 9), 2, 13), ([], 1, 0), ([3], 1, 0), ([1, 1, 2], 0, 1)],
)
def test_by_hand(points, radius, expected):
    assert ls.count_pairs(points, radius) == expected


def test_a_ramp_in_tenths_follows_float64():
    ramp = np.arange(700) * 0.1
    loop = sum(abs(a - b) <= 0.2 for i, a in enumerate(ramp.tolist()) for b in ramp[:i].tolist())
    assert ls.count_pairs(ramp, 0.2) == loop


@pytest.mark.parametrize("n", [3, 4, 5, 63, 64, 65, 511, 512, 513, 1024, 1025])
def test_integers_around_each_change_of_method(n):
    points = np.random.default_rng(n).integers(6, size=(n, 2))
    assert ls.count_pairs(points, 1) == plain.count(points, 1)


@pytest.mark.parametrize("seed", range(12))
def test_delay_vectors_and_near_misses(seed):
    rng = np.random.default_rng(seed)
    x = awkward_points(rng, rng.choice([40, 1200]), 1)[:, 0]
    points = sliding_window_view(x, rng.choice([2, 3, 9]))[:, :: rng.choice([1, -1])].copy()
    for _ in range(2):
        assert ls.count_pairs(points, 1, theiler=seed % 3) == plain.count(points, 1, seed % 3)
        points[20, 1] += 3


def test_duplicates_overfill_a_leaf():
    points = np.vstack([np.ones((1500, 3)), np.random.default_rng(0).normal(1, 1, (300, 3))])
    assert ls.count_pairs(points, 0.5) == plain.count(points, 0.5)


def test_counts_past_32_bits():
    assert ls.count_pairs(np.zeros(100_000), 1) == 100_000 * 99_999 // 2


@pytest.mark.parametrize("radius", [0, 1e-320, 1e308, np.inf])
def test_extreme_values_and_radii(radius):
    points = np.random.default_rng(0).choice([-1e308, -1, -0.0, 0, 5e-324, 1e-300, 1e308], (700, 2))
    with np.errstate(over="ignore"):
        expected = plain.count(points, radius)
    assert ls.count_pairs(points, radius) == expected


@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f2", "f4", ">f8", "?", "O"])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda a: a[::-2, ::2]])
def test_any_dtype_and_layout(dtype, layout):
    points = layout(np.random.default_rng(0).integers(9, size=(1200, 4)).astype(dtype))
    points.flags.writeable = False
    assert ls.count_pairs(points, 0.9) == plain.count(points, 0.9)


def test_gaps_are_left_out_but_keep_their_place_in_time():
    points = np.random.default_rng(0).normal(size=(900, 2))
    points[::7, 1] = np.nan
    assert ls.count_pairs(points, 1, theiler=3) == plain.count(points, 1, 3)
    masked = np.ma.array(np.nan_to_num(points), mask=np.isnan(points))
    assert ls.count_pairs(masked, 1) == plain.count(points, 1)


@pytest.mark.parametrize("limit", ["SHARED_PASS_ROWS", "SWEEP_ROWS", "TASK_VISITS"])
@pytest.mark.parametrize("subsets", [[[0], [0, 1], [2, 0, 1]], [[], [1], [0, 2], [1, 2]]])
def test_batches_lags_and_subsets(monkeypatch, limit, subsets):
    monkeypatch.setattr(pairs, limit, 100)
    monkeypatch.setattr(pairs, "TASK_SWEPT", 3000)
    rng = np.random.default_rng(1)
    batch, fixed, radii = rng.normal(size=(3, 1400)), rng.normal(size=1400), [0.1, 0.5, 2]
    rows = np.flatnonzero(rng.random(1400) < 0.9)[5:]
    moving = Variable(batch).within(radii)
    columns = [moving, moving.lagged(2), Variable(fixed).within(0.7)]
    counts = pairs.count_close(columns, subsets, rows, theiler=2)
    for x, radius, found in zip(batch, radii, counts, strict=True):
        table = np.column_stack([x[rows], x[rows - 2], fixed[rows]])
        sizes = np.array([radius, radius, 0.7])
        expected = [plain.count(table[:, each], sizes[each], 2, rows) for each in subsets]
        assert found.tolist() == expected


@pytest.mark.parametrize("common", [[], [0], [1]])
def test_columns_that_serve_a_whole_batch(common):
    rng = np.random.default_rng(2)
    batch, fixed = rng.normal(size=(3, 1300)), rng.normal(size=(3, 1300)).cumsum(axis=1) / 9
    columns = [Variable(batch).within(0.4), *(Variable(each).within(0.4) for each in fixed)]
    subsets = [sorted({*common, *each}) for each in ([1], [0, 1], [2, 3], [0, 2, 3], [3])]
    for x, found in zip(batch, pairs.count_close(columns, subsets, np.arange(1300)), strict=True):
        table = np.column_stack([x, *fixed])
        assert found.tolist() == [plain.count(table[:, each], 0.4) for each in subsets]


@pytest.mark.parametrize("n", [4095, 4096, 4097, 65_536, 70_000])
@pytest.mark.parametrize("m", [1, 2, 4])
def test_deep_sweeps_and_sparse_leaves_agree_with_scipy(n, m):
    points = np.random.default_rng(n).integers(n // 20 ** (m // 2), size=(n, m)).astype(float)
    expected = len(cKDTree(points).query_pairs(2, p=np.inf, output_type="ndarray"))
    assert ls.count_pairs(points, 2) == expected > 0


@pytest.mark.parametrize("length", [40, 520, 1024, 1025])
def test_batches_whose_rows_fit_one_leaf(length):
    rng = np.random.default_rng(length)
    batch, fixed, radii = rng.normal(size=(2, length)).round(1), rng.normal(size=length), [0.5, 1]
    rows = np.sort(rng.permutation(np.arange(7, length))[:512])
    moving = Variable(batch).within(radii)
    columns = [moving, Variable(fixed).within(1).lagged(1), moving.lagged(7), moving.lagged(3)]
    subsets = [[], [1], [0, 2], [3, 1, 0], [0, 1, 2, 3]]
    counts = pairs.count_close(columns, subsets, rows)
    for x, radius, found in zip(batch, radii, counts, strict=True):
        table = np.column_stack([x[rows], fixed[rows - 1], x[rows - 7], x[rows - 3]])
        sizes = np.array([radius, 1, radius, radius])
        assert found.tolist() == [plain.count(table[:, each], sizes[each]) for each in subsets]


def test_threads_agree_with_scipy_in_linear_memory():
    points = np.random.default_rng(0).normal(size=(40_000, 3))
    tree = cKDTree(points)
    expected = (tree.count_neighbors(tree, 0.1, p=np.inf) - len(points)) // 2
    tracemalloc.start()
    assert ls.count_pairs(points, 0.1, workers=3) == expected
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * points.nbytes


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([1, 2], {"radius": -1}, "radius must be zero or more"),
        ([1, 2], {"radius": np.nan}, "radius must be zero or more"),
        ([[1, 2]], {"radius": [1, 2, 3]}, "one a column"),
        ([1, np.inf], {"radius": 1}, "infinite at position 1"),
        (["1", "2"], {"radius": 1}, "real numbers, not text"),
        ([1j, 2], {"radius": 1}, "not complex"),
        (np.ones((2, 2, 2)), {"radius": 1}, r"shape \(n,\) or \(n, m\)"),
        ([1, 2], {"radius": 1, "theiler": 0.5}, "theiler must be a whole number"),
        ([1, 2], {"radius": 1, "workers": 0}, "workers"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ls.count_pairs(points, **options)
