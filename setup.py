"""The compiled extensions. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
WINDOWS = PLATFORM.startswith("win")
X86 = PLATFORM.endswith(("x86_64", "amd64"))
BASELINE = ["/O2"] if WINDOWS else ["-O3", "-g0"]
AVX2 = ["/arch:AVX2"] if WINDOWS else ["-mavx2", "-mfma", "-mpopcnt"]
HEADER = Path("src/lagspace/runtime/simd.h")


def extension(source: Path) -> Extension:
    """A file `_name_avx2.pyx` includes `_name.pyx`, so one source is built for both CPUs."""
    return Extension(
        ".".join(source.with_suffix("").parts[1:]),
        [source.as_posix()],
        include_dirs=[HEADER.parent.as_posix()],
        depends=[HEADER.as_posix()],
        extra_compile_args=BASELINE + (AVX2 if source.stem.endswith("_avx2") else []),
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
    )


sources = [p for p in sorted(Path("src").rglob("*.pyx")) if X86 or not p.stem.endswith("_avx2")]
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
        },
    ),
    options={
        "bdist_wheel": {"py_limited_api": "cp311"},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
