# Each target sets up what it needs in .venv. It takes Python 3.11 or later and a C compiler.
PYTHON ?= python3
# Found before .venv joins the path, where it would hide every other Python.
BASE := $(shell command -v $(PYTHON) || echo $(PYTHON))
BIN := .venv/bin
RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
OUTDATED := $(shell test -x $(BIN)/python && ! $(BIN)/python $(RECENT) && echo outdated)
export PATH := $(CURDIR)/$(BIN):$(PATH)
PIP := $(BIN)/python -m pip install --quiet
KERNELS := $(shell find src -name '*.pyx' -o -name '*.pxd')
BENCHMARKS ?= counting bootstrap cross_validation building classical lyapunov reconstruction forecasting forecasting_drivers links sweep
STUDIES ?= calibration selection stationarity surrogates

.PHONY: demo test lint docs bench studies reproduce wheel sanitize portability clean outdated

demo: .venv/lagspace .venv/group-extras
	$(BIN)/lagspace check src/lagspace/datasets/sunspots.csv
	@mkdir -p out
	$(BIN)/lagspace report src/lagspace/datasets/sunspots.csv --output out/sunspots.html

test: .venv/lagspace .venv/group-test
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/lagspace .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(KERNELS)
	$(BIN)/mypy

docs: .venv/lagspace .venv/group-docs
	$(BIN)/sphinx-build -q -W --keep-going docs docs/_build

bench: .venv/lagspace .venv/group-bench
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit 1; done

studies: BENCHMARKS = $(STUDIES)
studies: bench

reproduce: .venv/lagspace .venv/group-extras
	$(BIN)/python -m benchmarks.manuca_savit out/reproduction
	$(BIN)/python -m benchmarks.cheng_tong

wheel: .venv/group-release
	bash scripts/wheel.sh

sanitize: .venv/lagspace .venv/group-test
	bash scripts/sanitize.sh

portability: .venv/lagspace .venv/group-test .venv/group-release
	bash scripts/portability.sh

clean:
	rm -rf .venv build dist out wheelhouse docs/_build src/*.egg-info
	find src -name '*.so' -delete

.venv/ready: $(OUTDATED)
	@"$(BASE)" $(RECENT) || { echo "lagspace needs Python 3.11 or later, but $(PYTHON) is" \
	    "$$("$(BASE)" -V 2>&1). Name another, as in: make demo PYTHON=python3.13" >&2; exit 1; }
	"$(BASE)" -m venv $(if $(OUTDATED),--clear) .venv
	$(PIP) 'pip>=25.1'
	@touch $@

.venv/lagspace: .venv/ready pyproject.toml setup.py $(KERNELS) src/lagspace/runtime/simd.h
	$(PIP) --editable .
	@touch $@

.venv/group-%: .venv/ready pyproject.toml
	$(PIP) --group $*
	@touch $@
