import numpy as np

from lagspace.series.splits import folds


def test_a_fold_trains_on_just_the_rows_beyond_its_margin():
    times = np.delete(np.arange(60), [17, 18, 41])
    blocks = folds(times, 3, 4)
    np.testing.assert_array_equal(np.concatenate([test for _, test in blocks]), np.arange(57))
    for train, test in blocks:
        distances = np.abs(times[:, None] - times[test]).min(axis=1)
        np.testing.assert_array_equal(train, np.flatnonzero(distances > 4))
