# Each target sets up what it needs in .venv. Only python3 (3.11 or later) and make are required.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench headline grid accuracy

demo: .venv/base
	$(BIN)/priorly demo

test: .venv/test
	$(BIN)/pytest -n auto --dist worksteal -q -rs

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/docs
	$(BIN)/mkdocs build --strict --quiet

bench: headline grid

headline: .venv/bench
	$(BIN)/python benchmarks/speed.py $(ONLY)

grid: .venv/bench
	$(BIN)/python benchmarks/grid.py $(SEED)

accuracy: .venv/bench
	$(BIN)/python benchmarks/accuracy.py $(TABLES)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/test .venv/docs: .venv/%: .venv/base
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# mlpack and ONNX Runtime have no build for some machines, and are then left out of the tables.
.venv/bench: .venv/base
	$(BIN)/pip install --quiet --editable ".[bench]"
	-$(BIN)/pip install --quiet --only-binary :all: mlpack
	-$(BIN)/pip install --quiet --only-binary :all: onnxruntime skl2onnx
	touch $@
