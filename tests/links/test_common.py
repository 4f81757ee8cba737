import numpy as np

from lagspace.links import common
from lagspace.series.inputs import as_recording


def test_endless_shifts_of_level_take_few_functions():
    rng = np.random.default_rng(0)
    x = np.repeat(5 * rng.standard_normal(60), 50) + rng.standard_normal(3000)
    functions = common.functions_of_time(as_recording(x, {"a": x}), None)
    assert 0 < len(functions) < 120
