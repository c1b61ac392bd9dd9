PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup run test test-install lint benchmarks pictures

setup: .venv/.tools

run: .venv/.product
	$(BIN)/tfs app $(ARGS)

# One thread each, since the tests run in a process per core.
test: .venv/.tools
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile $(ARGS)

test-install: .venv/.tools
	$(BIN)/pytest -n 3 -m install tests/browser/test_install.py

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: .venv/.tools
	$(BIN)/python -m benchmarks $(ARGS)

# The manual's. The walk-through's need Chromium.
pictures: .venv/.tools
	$(BIN)/python -m docs.pictures.draw $(ARGS)

.venv/.product: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/.tools: .venv/.product requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
