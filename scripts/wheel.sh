#!/usr/bin/env bash
# Build the sdist and a wheel from it, audit the wheel, and run the main job from it elsewhere.
set -euo pipefail

rm -rf dist wheelhouse
python -m build --quiet
if [ "$(uname)" = Linux ]; then
    auditwheel repair --wheel-dir wheelhouse dist/*.whl
else
    mkdir wheelhouse && cp dist/*.whl wheelhouse
fi

elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
python -m venv "$elsewhere/venv"
"$elsewhere/venv/bin/pip" install --quiet wheelhouse/*.whl
cp src/lagspace/datasets/sunspots.csv "$elsewhere"
cd "$elsewhere"
env -u PYTHONPATH venv/bin/lagspace check sunspots.csv | grep 'AR(9) misses something'
