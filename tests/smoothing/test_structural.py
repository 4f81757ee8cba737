import numpy as np
import pytest

from lagspace.smoothing.structural import Season, Structures


@pytest.mark.usefixtures("instruction_set")
def test_the_filter_is_the_gaussian_conditional_of_its_model():
    rng, length, origin = np.random.default_rng(0), 30, 24
    values, driver = rng.normal(size=length).cumsum(), rng.normal(size=(length, 1))
    values[[3, 11]] = np.nan
    models = Structures.sample(3, [Season(5, 2)], drivers=1)
    states, sums = models.filter(values[:origin], driver, np.array([origin]))
    angles = np.outer(np.arange(length), models.frequencies)
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=2).reshape(length, -1)
    loadings = np.hstack([np.tile([1, 0, 0, 1], (length, 1)), waves, driver])
    seen = np.flatnonzero(~np.isnan(values[:origin]))
    for k, weights in enumerate(np.eye(3)):
        step = np.diag([1, models.decays[k, 0], 1, models.decays[k, 1], 1, 1, 1, 1, 1])
        step[0, 1:3] = 1
        covariance = models.noises[k] * np.eye(length)
        for start in range(length):
            sizes = models.shocks[k] if start else models.priors[k] + 1e7 * np.eye(9)[0]
            effect = np.zeros((length, 9))
            for t in range(start, length):
                effect[t] = loadings[t] @ np.linalg.matrix_power(step, t - start)
            covariance += effect * sizes @ effect.T
        solved = np.linalg.solve(covariance[np.ix_(seen, seen)], values[seen])
        found = models.extend(states, weights, np.array([origin]), driver[np.newaxis, origin:])
        np.testing.assert_allclose(found[0], covariance[origin:, seen] @ solved, atol=1e-5)
        determinant = np.linalg.slogdet(covariance[np.ix_(seen, seen)] / covariance[0, 0])[1]
        determinant += (len(seen) - 1) * np.log(covariance[0, 0])
        np.testing.assert_allclose(sums[k], [solved @ values[seen], determinant], atol=1e-4)
