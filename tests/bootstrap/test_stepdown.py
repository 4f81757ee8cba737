import numpy as np

from lagspace.bootstrap.stepdown import step_down


def test_by_hand():
    pooled = np.array([[9, 0, 1, 2, 3, 4, 5, 6, 7, 8], [7, 9, 8, 0, 1, 2, 3, 4, 5, 6.0]]).T
    found = step_down(pooled[0], pooled[1:], 0.1)
    assert found.pvalues.tolist() == [0.2, 0.3]
    np.testing.assert_allclose(found.evidence, (pooled[0] - pooled[1:].mean()) / pooled[1:].std())


def test_the_threshold_parts_the_rejected_from_the_rest():
    rng = np.random.default_rng(0)
    for observed in rng.normal(1, 1, (50, 6)):
        found = step_down(observed, rng.normal(size=(99, 6)), 0.05)
        assert (found.pvalues.min() <= 0.05) == (found.evidence.max() > found.threshold)


def test_what_cannot_be_tested_is_nan_and_costs_nothing():
    null = np.column_stack([np.arange(19.0), np.full(19, -np.inf)])
    found = step_down(np.array([20, -np.inf]), null, 0.05)
    np.testing.assert_array_equal(found.pvalues, [0.05, np.nan])
