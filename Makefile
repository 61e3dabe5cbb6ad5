VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
RESULTS ?= results
# Where to get a CPU-only or older-GPU build of PyTorch. The environment remembers it.
TORCH_INDEX ?= $(shell cat .venv/torch-index 2> /dev/null)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --progress-bar on --constraint constraints.txt

.PHONY: run setup test test-slow lint ui bench general

run: setup
	$(BIN)/serflow run $(ARGS) $(if $(CORES),--cores $(CORES))

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt .python-version
	@command -v $(PYTHON) > /dev/null || { echo "serflow needs Python $(VERSION). Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	test -x $(BIN)/pip$(VERSION) || $(PYTHON) -m venv --clear .venv
ifeq ($(TORCH_INDEX),)
	@echo "Installing into .venv. On Linux the first time takes minutes and downloads about 3 GB, mostly for GPUs."
	@echo "docs/installing.md has a smaller, CPU-only installation."
else
	$(INSTALL) --no-deps --index-url '$(TORCH_INDEX)' torch
	@echo '$(TORCH_INDEX)' > .venv/torch-index
endif
	$(INSTALL) --editable '.[app,dev]'
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint --config 'run=[]'

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-slow: setup
	$(BIN)/pytest tests/slow/*.py $(ARGS)

ui: setup
	$(BIN)/serflow ui --results "$(RESULTS)"

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

general: setup
	$(BIN)/serflow run --config run=general results="$(RESULTS)" $(ARGS)
	$(BIN)/python -m serflow.saved.shipping "$(RESULTS)/general/models/whisper-small" general
