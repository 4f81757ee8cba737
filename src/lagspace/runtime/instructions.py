"""The run-time choice between a kernel's portable build and its AVX2 build."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, TypeVar, cast

from lagspace.runtime._cpu import has_avx2

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

AVAILABLE = ("portable", "avx2") if has_avx2() else ("portable",)
active = AVAILABLE[-1]


def fastest(kernel: Kernel) -> Kernel:
    """The build of a portable kernel that suits the active instruction set."""
    return kernel if active == "portable" else cast(Kernel, _twin(kernel, active))


@cache
def _twin(kernel: Callable[..., Any], instructions: str) -> object:
    return getattr(import_module(f"{kernel.__module__}_{instructions}"), kernel.__name__)
