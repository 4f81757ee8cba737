"""Each shared option has its effect in every call whose signature takes it."""

import inspect
from dataclasses import is_dataclass

import numpy as np
import pytest

import lagspace as ls
from tests import estimators, processes

X = processes.ar2(260, 0)
#: The arguments that calls require, by name.
REQUIRED = {
    "x": X,
    "target": X,
    "points": X,
    "data": {"x": X, "y": processes.ar2(260, 1)},
    "fitted": ls.AR(2).fit(X).predict(X),
    "model": ls.AR(2),
    "models": {"line": ls.AR(2)},
    "statistics": ["omitted", "delta2"],
    "lags": 2,
    "dims": 2,
    "radii": [0.5],
    "radius": 0.5,
    "parameter": 1,
    "values": [0.1, 0.3],
    "f": lambda past: past[:, 1],
    "estimator": estimators.Memoriser(),
}
#: What else a call needs, to be quick and to leave every option something to do.
SETTINGS = {
    "Polynomial": {"lags": 2},
    "select_order": {"max_order": 3},
    "select_lags": {"max_lag": 3},
    "optimize_space": {"terms": 2, "n_directions": 1},
    "false_neighbors": {"max_dim": 2},
    "correlation_dimension": {"max_dim": 3},
}
#: Two values of each option. Unless it is the one on trial, a call gets the first.
VALUES = {
    "delay": (1, 2),
    "theiler": (0, 25),
    "max_rows": (None, 120),
    "mu": (0.4, 0.7),
    "level": (0.05, 0.95),
    "n_resamples": (19, 39),
    "rng": (0, 1),
}
#: Only forecasts that draw paths have a use for these.
PATHS = {"method": "paper", "n_paths": 5}
NEEDS = {
    ("Forecaster", "mu"): PATHS,
    ("Forecaster", "rng"): PATHS,
    ("backtest", "rng"): {"forecaster": ls.Forecaster(3, mu=0.5, **PATHS)},
}
CALLS = {
    name: each
    for name in ls.__all__
    if callable(each := getattr(ls, name)) and (not is_dataclass(each) or hasattr(each, "fit"))
} | {"Indicator": ls.Indicator("x", extra="x1")}
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def taking(option):
    return [name for name, call in CALLS.items() if option in inspect.signature(call).parameters]


def figures(found):
    """What was measured, without the settings, counts of rows and prose that only echo a call."""
    if isinstance(found, dict):
        echoes = (*VALUES, "conclusion", "details", "rows", "lags", "candidates")
        return [figures(value) for key, value in found.items() if not key.endswith(echoes)]
    if isinstance(found, ls.Lyapunov):
        return [found.interval, found.divergence]
    if isinstance(found, ls.CorrelationDimension):
        return figures(found.sums)
    return (
        figures(found.to_dict())
        if isinstance(found, ls.Result)
        else np.array(found, object).tolist()
    )


def outcome(name, **options):
    parameters = inspect.signature(CALLS[name]).parameters
    arguments = {key: REQUIRED[key] for key, p in parameters.items() if p.default is p.empty}
    arguments |= {key: values[0] for key, values in VALUES.items() if key in parameters}
    found = CALLS[name](**arguments | SETTINGS.get(name, {}) | options)
    if isinstance(found, ls.Model):
        found = (found if found.is_fitted else found.fit(X)).predict(X)
    elif isinstance(found, ls.Forecaster):
        found = found.fit(X).forecast()
    return repr(figures(found))


@pytest.mark.parametrize(("option", "name"), [(k, name) for k in VALUES for name in taking(k)])
def test_each_option_changes_each_call(option, name):
    needs = NEEDS.get((name, option), {})
    first, second = (outcome(name, **needs, **{option: value}) for value in VALUES[option])
    assert first != second


@pytest.mark.parametrize("name", taking("workers"))
def test_a_map_is_used_and_may_finish_in_any_order(name):
    jobs = []

    def backwards(function, given):
        jobs.extend(given)
        return map(function, given[::-1])

    assert outcome(name, workers=backwards) == outcome(name)
    assert jobs


@pytest.mark.parametrize("option", sorted({*VALUES, "workers"} - {"rng"}))
def test_each_call_refuses_a_bad_value_by_name(option):
    for name in taking(option):
        with pytest.raises((TypeError, ValueError), match=option):
            outcome(name, **{option: -2})
