import numpy as np
import pytest
from numpy._core.multiarray import get_handler_name

from lagspace.runtime.workers import run


def test_a_task_gets_the_block_that_the_last_one_freed():
    def task(k):
        array = np.empty(2**19)
        left, array[-1] = array[-1], k
        return left

    assert run(task, [1, 2, 3])[1:] == [1, 2]


@pytest.mark.parametrize("workers", [1, 3])
def test_arrays_stay_apart_and_outlive_the_run(workers):
    def task(k):
        zeros, array = np.zeros(20_000 + k), np.full(20_000 + k, k)
        array.resize(30_000, refcheck=False)
        assert not zeros.any()
        zeros += 1
        return array

    for k, array in enumerate(run(task, range(200), workers)):
        np.testing.assert_array_equal(array, k * (np.arange(30_000) < 20_000 + k))


def test_the_users_handler_is_put_back_even_after_an_error():
    before = get_handler_name()
    with pytest.raises(ZeroDivisionError):
        run(lambda k: len(np.ones(2**17)) / k, [1, 0])
    assert get_handler_name() == before
