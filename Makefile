PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A strict editable install links each file, so it is made anew when a folder gains or loses one.
FOLDERS := $(addsuffix /.,$(shell find audit driver egraph extract frontend rules -type d -not -name __pycache__))
# The guards of the rules on tensors and vectors take long, and are left to `make guards`.
ON_SCALARS := $(wildcard $(addsuffix /*.rules,$(addprefix rules/library/,scalar control memory loops)))
COMMA := ,

.PHONY: example install test lint audit guards mutants kernels campaign findings bench-compile bench-proofs bench-speed bench-study bench-libraries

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
	$(BIN)/eqopt audit --guards --rules $(subst $() ,$(COMMA),$(basename $(notdir $(ON_SCALARS))))

guards: install
	$(BIN)/eqopt audit --guards

mutants: install
	$(BIN)/python tests/support/mutants.py

kernels: install
	$(BIN)/python tests/support/kernels.py 0 200

campaign: install
	$(BIN)/python campaign/run.py --seeds $(SEEDS)

findings: install
	$(BIN)/python campaign/reports.py

bench-compile: install
	$(BIN)/pip install --quiet 'xdsl>=0.75'
	$(BIN)/python benchmarks/compile_time/run.py

bench-proofs: install
	$(BIN)/python benchmarks/proofs/run.py

bench-speed: install
	$(BIN)/python benchmarks/run_time/run.py $(KERNELS)

bench-study: install
	$(BIN)/python benchmarks/run_time/study.py $(KERNELS)

bench-libraries: install
	$(BIN)/pip install --quiet jax
	$(BIN)/python benchmarks/run_time/libraries.py
