import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RationalQuadratic

from lagspace.smoothing.process import GaussianProcess, Kernel

RNG = np.random.default_rng(0)
POINTS, QUERIES = RNG.normal(size=(200, 3)), RNG.normal(size=(20, 3))
TARGET = np.sin(2 * POINTS[:, 0]) + 0.3 * POINTS[:, 1] + 0.1 * RNG.normal(size=200)
KERNEL = Kernel(np.array([0.7, 0.2, 0.1]), 0.01)


def test_the_mean_is_scikit_learns():
    peer = GaussianProcessRegressor(RationalQuadratic(0.5**0.5, 1), alpha=0.01, optimizer=None)
    expected = peer.fit(POINTS * KERNEL.rates, TARGET).predict(QUERIES * KERNEL.rates)
    np.testing.assert_allclose(GaussianProcess(POINTS, TARGET, KERNEL).predict(QUERIES), expected)


@pytest.mark.parametrize("targets", [TARGET, np.column_stack([TARGET, TARGET**2])])
def test_held_out_means_are_those_of_a_fit_without_the_rows(targets):
    blocks, groups = [np.arange(50), np.arange(40, 120)], np.arange(20) % 2
    found = GaussianProcess(POINTS, targets, KERNEL, blocks).held_out(QUERIES, groups)
    for group, block in enumerate(blocks):
        rest = GaussianProcess(np.delete(POINTS, block, 0), np.delete(targets, block, 0), KERNEL)
        np.testing.assert_allclose(found[groups == group], rest.predict(QUERIES[groups == group]))


def test_tuning_finds_the_noise_and_the_columns_that_matter():
    kernel = Kernel.tuned(POINTS, TARGET, np.eye(3))
    assert kernel.rates[0] > 3 * kernel.rates[1] > 10 * kernel.rates[2]
    truth = np.sin(2 * QUERIES[:, 0]) + 0.3 * QUERIES[:, 1]
    assert np.std(GaussianProcess(POINTS, TARGET, kernel).predict(QUERIES) - truth) < 0.05
    assert Kernel.tuned(POINTS, POINTS[:, 0] * POINTS[:, 1]).noise < 1e-8


def test_repeated_rows_with_no_noise_are_still_fitted():
    points, target = POINTS[:9].repeat(5, axis=0), TARGET[:9].repeat(5)
    process = GaussianProcess(points, target, KERNEL._replace(noise=1e-18))
    np.testing.assert_allclose(process.predict(points), target, atol=1e-6)
