PYTHON ?= python3
# AequilibraE opens its projects with SpatiaLite, which not every build of Python can load.
TOOLS_PYTHON ?= $(PYTHON)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
SMALL := not large and not tools
QUICK := $(SMALL) and not slow
# The workers start far apart in the suite, and so seldom compile the same kernels at once.
SPREAD := -q -n auto --dist worksteal

.PHONY: demo test test-all test-slow test-tools test-no-gis test-bounds test-lowest
.PHONY: lint docs site bench check-install

demo: .venv/.base
	$(BIN)/equilearn run city --out out/city

test: .venv/.dev
	$(BIN)/pytest $(SPREAD) -m "$(QUICK)"

test-all: test test-slow test-tools test-no-gis test-bounds

test-slow: .venv/.dev
	$(BIN)/pytest $(SPREAD) -m "(large or slow) and not tools"

# Other tools write their own files, and equilearn reads them.
test-tools: .venv-tools/.ready
	.venv-tools/bin/pytest -q -rs -n auto --dist loadfile -m tools

# Without the gis extra there is no pyarrow, and pandas keeps text in another type.
test-no-gis: .venv/.dev
	$(BIN)/pytest $(SPREAD) -p without_gis -m "$(QUICK)" tests/io tests/roads/model tests/fitting

# Kernels check no bounds, so the tests on small problems run again with every access checked.
test-bounds: .venv/.dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(SPREAD) -m "$(SMALL)"

# The quick tests, with bounds checked, and every dependency at the lowest version that is allowed.
test-lowest: .venv-lowest/.ready
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/compiled \
		.venv-lowest/bin/pytest $(SPREAD) -m "$(QUICK)"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the figures in the docs from their examples. Some pages need EQUILEARN_DATA.
docs: .venv/.dev
	$(BIN)/python scripts/update_docs.py

site: .venv/.dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict --quiet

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

.venv-lowest/.ready: pyproject.toml scripts/lowest_versions.py
	$(PYTHON) -m venv --clear .venv-lowest
	$(PYTHON) scripts/lowest_versions.py > .venv-lowest/constraints.txt
	.venv-lowest/bin/python -m pip install --quiet --disable-pip-version-check \
		-c .venv-lowest/constraints.txt -e ".[dask,gis,pettingzoo,test]"
	touch $@

.venv-tools/.ready: pyproject.toml constraints.txt
	$(TOOLS_PYTHON) -m venv --clear .venv-tools
	.venv-tools/bin/python -m pip install --quiet --disable-pip-version-check \
		-c constraints.txt -e ".[dask,gis,pettingzoo,test,test-tools]"
	touch $@
