# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.13`.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
CYTHON_SOURCES := $(shell find dbcvrev/_engine -name '*.pyx' -o -name '*.pxi')

# A PYTHON that is asked for, and is not the environment's own, gets a new environment.
ifneq ($(origin PYTHON),file)
IDENTIFY := -c 'import sys; print(sys.version, sys.base_prefix)'
ifneq ($(shell $(PYTHON) $(IDENTIFY)),$(shell $(BIN)/python $(IDENTIFY) 2>/dev/null))
.PHONY: $(VENV)/.created
endif
endif

.PHONY: demo data test lint sanitize check-install check-arm

demo: $(VENV)/.bench
	$(BIN)/python -m benchmarks run --quick

# DATA_URL names a mirror to use instead of GitHub.
data:
	$(PYTHON) -m benchmarks.download $(DATA_URL)

test: $(VENV)/.test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# cython-lint looks for pycodestyle on the PATH.
lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(CYTHON_SOURCES)
	$(BIN)/mypy

sanitize: $(VENV)/.test
	$(BIN)/python -m pip install --quiet --disable-pip-version-check cython setuptools
	.ci/sanitize $(abspath $(BIN)/python)

PYTHONS ?= $(PYTHON)
check-install: $(VENV)/.uv
	UV=$(abspath $(BIN)/uv) .ci/check-install $(PYTHONS)

check-arm: $(VENV)/.uv
	UV=$(abspath $(BIN)/uv) .ci/check-arm $(PYTEST_ARGS)

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV)
	@touch $@

# The test extra includes the bench extra, so either leaves the demo ready.
$(VENV)/.bench $(VENV)/.test: $(VENV)/.%: $(VENV)/.created pyproject.toml setup.py $(CYTHON_SOURCES)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $(VENV)/.bench $@

$(VENV)/.uv: $(VENV)/.created
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	@touch $@
