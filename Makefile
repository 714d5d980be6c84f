# Each target does its own set-up: uv in .tools/, then Python 3.12 and the libraries in .venv/.
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.tools/bin/uv)
# uv downloads Python 3.12 where there is none, but does not see one that pyenv holds inactive.
PYTHON := $(or $(lastword $(wildcard $(shell pyenv root 2>/dev/null)/versions/3.12*/bin/python)),3.12)
BIN := .venv/bin
READY := .venv/.ready
# Reordered by their number of tests, the long drills would come last and leave one worker idle.
TWO_AT_ONCE := --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-fast drills bench lint setup

demo: $(READY)
	$(BIN)/pairlab demo

test: $(READY)
	UV="$(abspath $(UV))" $(BIN)/pytest $(TWO_AT_ONCE)

test-fast: $(READY)
	$(BIN)/pytest $(TWO_AT_ONCE) -m "not slow"

drills: $(READY)
	UV="$(abspath $(UV))" $(BIN)/pytest tests/drills --full-drills

bench: $(READY)
	$(BIN)/python -m benchmarks.scale

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(READY)

$(READY): pyproject.toml | $(UV)
	$(UV) sync --python $(PYTHON) --all-extras
	$(BIN)/python -m compileall -q deployments flows hardware pairlab tasks
	touch $@

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv==0.14.0
