PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A strict editable install links each file, so it is made anew when a folder gains or loses one.
FOLDERS := $(addsuffix /.,$(shell find audit driver egraph extract frontend rules -type d -not -name __pycache__))

.PHONY: example install test lint audit mutants bench-proofs

example: install
	$(BIN)/eqopt opt --assume-noalias examples/matmul.mlir

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml $(FOLDERS)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]' --config-settings editable_mode=strict
	$(BIN)/python -m compileall -q build
	touch $@

test: install
	$(BIN)/pytest --numprocesses auto

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict -p eqopt
	$(BIN)/lint-imports

audit: install
	$(BIN)/eqopt audit --unproved check
	$(BIN)/eqopt audit --guards

mutants: install
	$(BIN)/python tests/support/mutants.py

bench-proofs: install
	$(BIN)/python benchmarks/proofs/run.py
