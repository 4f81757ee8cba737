"""The compiled extensions. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
WINDOWS = PLATFORM.startswith("win")
X86 = PLATFORM.endswith(("x86_64", "amd64"))
BASELINE = ["/O2"] if WINDOWS else ["-O3", "-g0"]
AVX2 = ["-mavx2", "-mfma", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512vpopcntdq", "-mavx512bw", "-mavx512vl"]
#: The flags of the x86 builds, by the last word of a file's name.
VECTOR = {
    "avx2": ["/arch:AVX2"] if WINDOWS else AVX2,
    "avx512": ["/arch:AVX512"] if WINDOWS else AVX512,
}
#: Free-threaded Python has no stable ABI.
ABI3 = not sysconfig.get_config_var("Py_GIL_DISABLED")
HEADER = Path("src/lagspace/runtime/simd.h")


def vector_flags(source: Path) -> list[str]:
    return VECTOR.get(source.stem.rpartition("_")[2], [])


def extension(source: Path) -> Extension:
    """A file `_name_avx2.pyx` includes `_name.pyx`, so one source is built for each CPU."""
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [source.as_posix()],
        include_dirs=[HEADER.parent.as_posix(), numpy.get_include()],
        depends=[HEADER.as_posix()],
        extra_compile_args=BASELINE + vector_flags(source),
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if ABI3 else [],
        py_limited_api=ABI3,
    )


sources = [p for p in sorted(Path("src").rglob("*.pyx")) if X86 or not vector_flags(p)]
setup(
    ext_modules=cythonize(
        [extension(source) for source in sources],
        build_dir="build",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "freethreading_compatible": True,
        },
    ),
    options={
        "bdist_wheel": {"py_limited_api": "cp311"} if ABI3 else {},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
