PYTHON ?= python3
BIN := .venv/bin
LOWEST_TESTS := cli batch running edge_lists formats field_formats containers output

.PHONY: demo test test-lowest

demo: .venv/.installed
	$(BIN)/graphmatch demo

test: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n auto --maxprocesses 4

# The tests of the command line and the readers, with each dependency at the floor that pyproject.toml states.
test-lowest: .venv-lowest/.installed
	.venv-lowest/bin/pytest -q $(addprefix tests/test_,$(addsuffix .py,$(LOWEST_TESTS)))

.venv-lowest/.installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	grep -oE '[a-z0-9-]+(\[[a-z]+\])?>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-lowest/floors.txt
	.venv-lowest/bin/python -m pip install -q -r .venv-lowest/floors.txt -e . hypothesis polars pytest xlwt
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/.installed
