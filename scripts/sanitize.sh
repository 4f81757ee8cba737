#!/usr/bin/env bash
# The compiled code's tests under AddressSanitizer and UBSan. Needs Linux and gcc.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r src setup.py pyproject.toml README.md "$work"
find "$work" -name '*.so' -delete
# Dask hands over arrays at any address. The processors allow that, and a test holds them to it.
sanitizers="-fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all"
CFLAGS="$sanitizers -fno-wrapv" LDFLAGS="$sanitizers" \
    python -m pip install --quiet --no-deps --target "$work/site" "$work"

# Python itself isn't instrumented, so the runtime is preloaded and its leaks are ignored.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH="$work/site" \
    python -c "
import sys, lagspace, pytest
assert lagspace.__file__.startswith('$work'), 'the instrumented build was not imported'
folders = 'runtime', 'neighbors', 'smoothing', 'models', 'selection', 'checking'
sys.exit(pytest.main(['-q', '--capture=sys', *(f'tests/{each}' for each in folders)]))"
