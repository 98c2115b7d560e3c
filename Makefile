# Each target first makes or updates .venv, so Python and make are all that is needed.
PYTHON ?= python3
ARGS ?= game=snake pop=1000
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/installed
	$(BIN)/python -m evo.run $(ARGS)

test: .venv/installed
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -q -n 2 -rs

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m pip install --quiet --editable ".[peers]"
	$(BIN)/python -m experiments.speed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
