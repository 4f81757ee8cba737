"""The rules of the options that many calls share."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from lagspace.runtime.arguments import MAX_POINTS, MAX_RESAMPLES, check_integer, check_positive
from lagspace.runtime.workers import check_workers, reusing_buffers

Given = ParamSpec("Given")
Found = TypeVar("Found")

#: Each takes the option's name and value, and returns the value as a plain number.
RULES: dict[str, Callable[[str, Any], Any]] = {
    "delay": partial(check_integer, most=MAX_POINTS),
    "level": partial(check_positive, below=1),
    "max_rows": lambda name, value: None if value is None else check_integer(name, value, least=50),
    "mu": check_positive,
    "n_resamples": partial(check_integer, least=0, most=MAX_RESAMPLES),
    "theiler": partial(check_integer, least=0),
    "workers": check_workers,
}


def check_option(name: str, value: Any) -> Any:
    """The value of a shared option, if it keeps to its rule."""
    return RULES[name](name, value)


def checks_options(call: Callable[Given, Found]) -> Callable[Given, Found]:
    """Apply the rules to a public call's keywords. None may be given where it is the default."""
    optional = {name for name, value in (call.__kwdefaults__ or {}).items() if value is None}

    @wraps(call)
    def checked(*arguments: Given.args, **options: Given.kwargs) -> Found:
        for name, value in options.items():
            if name in RULES and not (value is None and name in optional):
                options[name] = check_option(name, value)
        return reusing_buffers(call, *arguments, **options)

    return checked
