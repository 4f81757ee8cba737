#!/usr/bin/env bash
# Count on an emulated x86 CPU with no AVX, and cross-compile the kernels for aarch64.
# Needs qemu-user and gcc-aarch64-linux-gnu. Recent numpy needs at least a Nehalem.
set -euo pipefail

env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu "${CPU:-Nehalem}" "$(command -v python)" -c "
import sys, pytest
from lagspace.runtime.instructions import AVAILABLE
assert AVAILABLE == ('portable',), AVAILABLE
sys.exit(pytest.main(['-q', 'tests/neighbors']))"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
headers=$(python -c "import sysconfig; print(sysconfig.get_path('include'))")
numpy=$(python -c "import numpy; print(numpy.get_include())")
for kernel in $(find src -name '*.pyx' ! -name '*_avx*.pyx'); do
    cython -3 -X boundscheck=False,cdivision=True -I src "$kernel" -o "$work/kernel.c"
    aarch64-linux-gnu-gcc -O2 -Werror=implicit-function-declaration -fPIC -shared \
        -DPy_LIMITED_API=0x030B0000 -I "$headers" -I "$numpy" -I src/lagspace/runtime \
        "$work/kernel.c" -o "$work/kernel.so"
    echo "aarch64: $kernel"
done
