# Each target first makes or updates .venv, so Python and make are all that is needed.
PYTHON ?= python3
ARGS ?= game=snake pop=1000
BIN := .venv/bin

.PHONY: run test lint bench

run: .venv/installed
	$(BIN)/python -m evo.run $(ARGS)

# The second line plays the games again with every index checked, which compiled code never does.
test: .venv/installed
	$(BIN)/python -m pytest -q -n 2 -rs
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -n 2 tests/games tests/nets tests/play/test_player.py --ignore tests/games/test_kernel.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m experiments.speed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
