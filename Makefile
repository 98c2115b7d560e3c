# Each target first makes or updates .venv, so Python and make are all that is needed.
PYTHON ?= python3
ARGS ?= game=snake pop=1000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --editable
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -q -n 2 -rs

.PHONY: run test test-all lint bench

run: .venv/installed
	$(BIN)/python -m evo.run $(ARGS)

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-all: .venv/installed-dev
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(INSTALL) ".[peers]"
	$(BIN)/python -m experiments.speed

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed
