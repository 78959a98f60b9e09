# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.13`.
# The fastest peer, DBCV-revisited, needs Python 3.12 or newer, so that is looked for.
PYTHON ?= $(shell .ci/find-python 3.12 3.13 3.14)
VENV ?= .venv
BIN := $(VENV)/bin
PIP_INSTALL := install --quiet --disable-pip-version-check
CYTHON_SOURCES := $(shell find dbcvrev/_engine -name '*.pyx' -o -name '*.pxi')

# A PYTHON that is asked for, and is not the environment's own, gets a new environment.
ifneq ($(origin PYTHON),file)
IDENTIFY := -c 'import sys; print(sys.version, sys.base_prefix)'
ifneq ($(shell $(PYTHON) $(IDENTIFY)),$(shell $(BIN)/python $(IDENTIFY) 2>/dev/null))
.PHONY: $(VENV)/.created
endif
endif

.PHONY: demo data peers gate publish test lint sanitize check-install check-arm

demo: $(VENV)/.bench
	$(BIN)/python -m benchmarks run --quick

# DATA_URL names a mirror to use instead of GitHub.
data:
	$(PYTHON) -m benchmarks.download $(DATA_URL)

# Two peers need older libraries, so each gets an environment of its own.
FELSIQ ?= https://github.com/FelSiq/DBCV/archive/13c3896.tar.gz
peers: .venv-felsiq/.ready .venv-kdbcv/.ready

.venv-felsiq/.ready: PACKAGE = $(FELSIQ)
.venv-felsiq/.ready .venv-kdbcv/.ready: .venv-%/.ready: benchmarks/pins/%.txt
	"$$(.ci/find-python 3.12)" -m venv --clear $(@D)
	$(@D)/bin/python -m pip $(PIP_INSTALL) --requirement $< $(PACKAGE) || { rm -r $(@D); false; }
	@touch $@

# Fails if HEAD is slower than BASE, or if a score has moved.
BASE ?= HEAD~1
gate: $(VENV)/.bench
	PATH="$(abspath $(BIN)):$$PATH" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		asv continuous --bench Gate --factor 1.15 --interleave-rounds --show-stderr $(BASE) HEAD

# Measures again everything that is published, in an environment with pinned versions.
publish:
	@echo "This takes about 35 minutes on two idle cores, and needs 20 GB of memory. It can be resumed."
	$(MAKE) VENV=.venv-publish PINS=benchmarks/pins/publish.txt data peers .venv-publish/.bench
	.venv-publish/bin/python -m benchmarks publish $(PUBLISH_ARGS)

test: $(VENV)/.test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# cython-lint looks for pycodestyle on the PATH.
lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(CYTHON_SOURCES)
	$(BIN)/mypy

sanitize: $(VENV)/.test
	$(BIN)/python -m pip $(PIP_INSTALL) cython setuptools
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
$(VENV)/.bench $(VENV)/.test: $(VENV)/.%: $(VENV)/.created pyproject.toml setup.py $(CYTHON_SOURCES) $(PINS)
	$(BIN)/python -m pip $(PIP_INSTALL) --editable '.[$*]' $(PINS:%=--constraint %)
	@touch $(VENV)/.bench $@

$(VENV)/.uv: $(VENV)/.created
	$(BIN)/python -m pip $(PIP_INSTALL) uv
	@touch $@
