PYTHON ?= python3
BIN := .venv/bin
# Bytecode halves Ray's start-up time.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraints constraints.txt

.PHONY: demo quick test lint bench versions lock

demo: .venv/.package
	$(BIN)/python examples/make_data.py demo
	$(BIN)/palladio-ray run --data demo/expression.csv --labels demo/labels.csv --out demo/session

quick: .venv/.test
	$(BIN)/pytest -q -n 2 --dist loadfile -m "not slow"

test: .venv/.test
	$(BIN)/python -m tests.support.programs
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.test .venv/.bench
	$(BIN)/python -m tests.support.programs
	$(BIN)/python -m benchmarks

versions: $(BIN)/uv
	tests/versions.sh

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml --universal --python-version 3.11 --all-extras \
		--group test --group lint --group bench --no-header --no-annotate --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/.package: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/.test .venv/.lint .venv/.bench: .venv/.%: .venv/.package
	$(INSTALL) --group $*
	touch $@

include deploy/image.mk
