PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python

# uv compiles no bytecode, so the first import must keep its own for the processes that follow.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup run test test-install lint benchmarks pictures

setup: .venv/.tools

run: .venv/.product
	$(BIN)/tfs app $(ARGS)

# One thread each, since the tests run in a process per core.
test: .venv/.tools
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder $(ARGS)

test-install: .venv/.tools
	$(BIN)/pytest -m install tests/browser/test_install.py $(ARGS)

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: .venv/.tools
	$(BIN)/python -m benchmarks $(ARGS)

# The manual's. The walk-through's need Chromium.
pictures: .venv/.tools
	$(BIN)/python -m docs.pictures.draw $(ARGS)

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c requirements-dev.txt uv

.venv/.product: requirements.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) -r requirements.txt -e .
	touch $@

.venv/.tools: .venv/.product requirements-dev.txt
	$(INSTALL) -r requirements.txt -r requirements-dev.txt
	touch $@
