PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint docs bench check-install

demo: .venv/.base
	$(BIN)/equilearn run city --out out/city

# The second pass runs the small tests with every array access checked.
test: .venv/.dev
	$(BIN)/pytest -q -n auto
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n auto -m "not large"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the figures in the docs from their examples. Some pages need EQUILEARN_DATA.
docs: .venv/.dev
	$(BIN)/python scripts/update_docs.py

bench: .venv/.bench
	$(BIN)/python -m benchmarks

# Installs the last commit into clean environments: make check-install PYTHONS="python3.11 python3.13"
check-install:
	$(PYTHON) scripts/check_install.py $(PYTHONS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e .
	touch $@

.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -e ".[$*]"
	touch $@
