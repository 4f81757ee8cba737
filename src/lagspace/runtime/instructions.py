"""The run-time choice among a kernel's builds, and memory that suits them."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from math import prod
from typing import Any, TypeVar

import numpy as np

from lagspace.runtime._cpu import vector_level
from lagspace.runtime.types import Floats

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

#: What this processor can run, slowest first.
AVAILABLE = ("portable", "avx2", "avx512")[: 1 + vector_level()]
active = AVAILABLE[-1]


def fastest(kernel: Kernel) -> Kernel:
    """The best build of a portable kernel that exists, up to the active instruction set."""
    build: Kernel = _best_build(kernel, active)
    return build


def aligned(shape: tuple[int, ...]) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    spare = np.zeros(prod(shape) + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + prod(shape)].reshape(shape)


@cache
def _best_build(kernel: Callable[..., Any], most: str) -> Any:
    for instructions in AVAILABLE[AVAILABLE.index(most) : 0 : -1]:
        if find_spec(name := f"{kernel.__module__}_{instructions}"):
            return getattr(import_module(name), kernel.__name__)
    return kernel
