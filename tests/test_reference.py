"""Every public callable says what it takes and what it returns."""

import inspect
import re
from dataclasses import is_dataclass

import pytest

import lagspace as ls

#: What users call on a model. Its other methods serve the library.
MODEL_METHODS = "fit", "predict", "simulate", "to_frame"


def is_for_users(cls, name):
    if issubclass(cls, ls.Model):
        return name in MODEL_METHODS
    # Plots and tables follow the conventions, which describe them once.
    conventional = cls is not ls.Result and name.startswith(("plot", "to_"))
    return name == "__call__" or not (name.startswith("_") or conventional or name == "events")


def public_callables():
    for module in ls, ls.datasets:
        for name in module.__all__:
            each = getattr(module, name)
            if not callable(each):
                continue
            # Users read a result, and never construct one.
            if not is_dataclass(each) or name in ("Indicator", "Forecaster"):
                yield pytest.param(each, id=name)
            for key, method in vars(each).items() if inspect.isclass(each) else ():
                internal = ":meta private:" in (method.__doc__ or "")
                if inspect.isfunction(method) and is_for_users(each, key) and not internal:
                    yield pytest.param(method, id=f"{name}.{key}")


def section(call, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.getdoc(call), re.M | re.S)
    return found[1] if found else ""


@pytest.mark.parametrize("call", [*public_callables()])
def test_every_parameter_and_return_value_is_described(call):
    entries = re.findall(r"^(\w[\w, ]*?)(?: :.*)?\n +\S", section(call, "Parameters"), re.M)
    described = {name for entry in entries for name in entry.split(", ")}
    assert described == set(inspect.signature(call).parameters) - {"self"}
    assert inspect.isclass(call) or re.match(r"\S.*\n +\S", section(call, "Returns"))
