import tracemalloc

import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.special import erf
from statsmodels.tsa.stattools import bds

import lagspace as ls
from tests import plain, processes


@pytest.mark.parametrize(("n", "mu"), [(50, 1.5), (700, 0.5)])
def test_bds_equals_statsmodels(n, mu):
    x = processes.ar2(n, 0, "garch")
    found, (statistics, pvalues) = ls.bds(x, 5, mu=mu, n_resamples=0), bds(x, 5, distance=mu)
    np.testing.assert_allclose([*found.statistic.values()], statistics, rtol=1e-9)
    np.testing.assert_allclose([*found.pvalue.values()], pvalues, rtol=1e-7)


def test_bds_holds_its_level_on_short_series():
    runs = [
        ls.bds(processes.white(50, seed), mu=0.5, n_resamples=99, rng=seed + 1000)
        for seed in range(200)
    ]
    assert np.mean([run.pvalue[2] <= 0.05 for run in runs]) < 0.09
    assert np.mean([run.asymptotic_pvalue[2] <= 0.05 for run in runs]) > 0.3


def test_one_gap_hardly_moves_bds():
    x = ls.datasets.henon(1000, rng=0)
    whole = ls.bds(x, mu=0.5, n_resamples=0).statistic[2]
    x[500] = np.nan
    assert ls.bds(x, mu=0.5, n_resamples=0).statistic[2] == pytest.approx(whole, rel=0.02)


def test_bds_memory_is_linear():
    x = processes.white(100_000, 0)
    tracemalloc.start()
    found = ls.bds(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * x.nbytes
    assert abs(found.statistic[2]) < 4


def test_bds_with_every_pair_close_has_no_p_value():
    with pytest.warns(UserWarning, match="undefined"):
        assert np.isnan(ls.bds(processes.white(50, 0), mu=100).pvalue[2])


@pytest.mark.parametrize(("dim", "delay", "theiler"), [(2, 1, 0), (3, 2, 5)])
def test_sample_entropy_by_its_definition(dim, delay, theiler):
    x = processes.ar2(900, 0)
    table, radius = processes.lag_matrix(x, dim * delay)[:, ::delay], 0.2 * x.std()
    expected = np.log(
        plain.count(table[:, 1:], radius, theiler) / plain.count(table, radius, theiler)
    )
    assert ls.sample_entropy(x, dim, delay=delay, theiler=theiler) == pytest.approx(expected)


def test_correlation_sum_equals_the_trees_counts():
    x, radii = ls.datasets.henon(1500, rng=0), np.array([0.5, 0.01, 0.1, 3])
    found, table = ls.correlation_sum(x, [1, 4], radii, delay=2), processes.lag_matrix(x, 6)[:, ::2]
    trees = [cKDTree(table[:, :dim]) for dim in (1, 4)]
    counts = np.array([(t.count_neighbors(t, radii, p=np.inf) - len(table)) // 2 for t in trees])
    np.testing.assert_array_equal(found.counts, counts)
    np.testing.assert_allclose(found.values, counts / (1494 * 1493 / 2))


@pytest.mark.parametrize(
    ("x", "dimension", "entropy"),
    [
        (lambda: ls.datasets.henon(10_000, rng=0), 1.21, 0.33),
        (lambda: ls.datasets.lorenz(10_000, rng=0), 2.05, 0.09),
        (lambda: np.sin(0.2 * np.arange(5000)), 1, 0),
    ],
)
def test_known_dimensions(x, dimension, entropy):
    found = ls.correlation_dimension(x())
    assert found.dimension == pytest.approx(dimension, abs=0.12)
    assert found.entropy == pytest.approx(entropy, abs=0.08)


@pytest.mark.parametrize(
    "x",
    [
        processes.white(1000, 0),
        processes.white(5000, 0).round(1),
        processes.ar1(10_000, 0, 0.99),
        np.random.default_rng(0).random(5000),
        processes.small_counts(3000, 0),
        1.1 ** np.arange(240) * (1 + 0.01 * processes.ar2(240, 0)),
    ],
)
def test_noise_has_no_dimension(x):
    with pytest.warns(UserWarning, match="No dimension"):
        assert np.isnan(ls.correlation_dimension(x).dimension)


def test_time_scales_of_an_ar1():
    found = ls.select_delay(processes.with_gaps(processes.ar1(60_000, 0, 0.9), 0, 0.002))
    assert found.delay == found.decorrelation_time == pytest.approx(-1 / np.log(0.9), abs=1)
    assert found.integral_time == pytest.approx(9.5, rel=0.2)
    assert found.mutual_information[5] == pytest.approx(-np.log(1 - 0.9**10) / 2, rel=0.15)


def test_the_delay_of_an_oversampled_flow():
    found = ls.select_delay(ls.datasets.lorenz(20_000, step=0.01, rng=0))
    assert found.delay == found.information_minimum == pytest.approx(17, abs=3)


def test_false_neighbors():
    henon = ls.false_neighbors(ls.datasets.henon(2000, rng=0), 3)
    assert henon.fraction[1] > 0.5 > 0.01 > henon.fraction[2]
    assert ls.false_neighbors(processes.white(1000, 0), 6).dimension is None


@pytest.mark.parametrize(("delay", "theiler", "ratio"), [(1, 0, 10), (3, 20, 4)])
def test_false_neighbors_by_their_definition(delay, theiler, ratio):
    x = processes.ar1(300, 0, 0.9)
    found = ls.false_neighbors(x, 3, delay=delay, theiler=theiler, ratio=ratio)
    table = processes.lag_matrix(x, 3 * delay)[:, ::delay]
    for dim, fraction in found.fraction.items():
        false = []
        for t, row in enumerate(table):
            others = table[np.abs(np.arange(len(table)) - t) > theiler]
            distances = np.linalg.norm((others - row)[:, 1 : dim + 1], axis=1)
            near, gap = distances.min(), abs(others[distances.argmin(), 0] - row[0])
            false.append(gap > ratio * near or np.hypot(near, gap) > 2 * x.std())
        assert fraction == pytest.approx(np.mean(false))


def test_the_integral_time_of_white_noise_is_half_a_sample():
    assert ls.select_delay(processes.white(5000, 0)).integral_time == pytest.approx(0.5, abs=0.1)


def test_gaps_hardly_move_the_delay():
    x = ls.datasets.lorenz(6000, step=0.01, rng=0)
    whole, gappy = ls.select_delay(x), ls.select_delay(processes.with_gaps(x, 0))
    assert gappy.delay == pytest.approx(whole.delay, abs=2)
    assert gappy.mutual_information[5] == pytest.approx(whole.mutual_information[5], rel=0.05)


def test_the_dimension_reads_only_its_own_lags_and_waits_three_memories():
    x = np.sin(0.2 * np.arange(3000))  # its autocorrelation, cos(0.2 k), passes 1/e after lag 5
    assert ls.correlation_dimension(x, 4).theiler == 3 * 5
    x[::2] = np.nan
    assert ls.correlation_dimension(x, 4, delay=8).dimension == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("period", [40, 77.7, 100, 283])
@pytest.mark.parametrize("n", [1500, 5000])
def test_the_delay_of_a_sine_is_a_fifth_of_its_period(period, n):
    x = np.sin(2 * np.pi * np.arange(n) / period)
    assert ls.select_delay(x).delay == pytest.approx(0.19 * period, rel=0.1)


@pytest.mark.parametrize(
    "x",
    [
        processes.ar1(2000, 0, 0.9),
        processes.white(1000, 1).cumsum(),
        processes.smoothed(2000, 0),
        processes.linear(1000, 0, [1.8, -0.95]),
        ls.datasets.henon(15, rng=0),
    ],
)
def test_neighbours_that_are_few_or_only_correlated_give_no_dimension(x):
    found = ls.false_neighbors(x)
    assert found.dimension is None
    assert found.conclusion.startswith("No dimension")


def test_smooth_deterministic_series_keep_their_dimension():
    assert ls.false_neighbors(np.sin(0.2 * np.arange(2000)), 4, delay=6).dimension == 2
    assert ls.false_neighbors(ls.datasets.lorenz(2000, rng=0), 4).dimension == 3


def test_the_uncertainties_of_k2_at_two_delays_overlap():
    x = ls.datasets.lorenz(10_000, rng=0)
    one, other = (ls.correlation_dimension(x, delay=delay) for delay in (1, 2))
    assert 0.05 < one.entropy - other.entropy < one.entropy_error + other.entropy_error < 0.15


def test_sample_entropy_takes_a_radius_in_the_series_units():
    x = 40 * processes.ar2(300, 0)
    assert ls.sample_entropy(x, radius=0.3 * x.std()) == ls.sample_entropy(x, mu=0.3)
    with pytest.raises(ValueError, match="not both"):
        ls.sample_entropy(x, mu=0.3, radius=2)


def test_multiscale_entropy_of_white_noise_follows_theory():
    found = ls.multiscale_entropy(processes.white(20_000, 0), [1, 3, 10])
    assert dict(found) == pytest.approx({k: -np.log(erf(0.1 * k**0.5)) for k in found}, rel=0.03)


def test_multiscale_entropy_keeps_trials_and_gaps_apart():
    trials = [processes.with_gaps(processes.ar2(n, n), 0, 0.02) for n in (301, 200)]
    means = [trial[: len(trial) // 3 * 3].reshape(-1, 3).mean(axis=1) for trial in trials]
    with pytest.warns(UserWarning, match="undefined at scale 150 and 900"):
        found = ls.multiscale_entropy(trials, [3, 150, 900], radius=0.3)
    assert found[3] == ls.sample_entropy(means, radius=0.3)
