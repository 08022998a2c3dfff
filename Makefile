PYTHON ?= python3
BIN := .venv/bin

.PHONY: authority conformance test lint

conformance: .venv/.suite
	$(BIN)/pytest conformance -n auto -q $(ARGS)

test: .venv/.dev
	$(BIN)/pytest tests -n auto -q $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

authority: .venv/.dev .venv-authority/.ready
	PYTHONPATH=tests $(BIN)/python -m authority --python=.venv-authority/bin/python $(ARGS)

.venv-authority/.ready:
	$(PYTHON) -m venv .venv-authority
	.venv-authority/bin/pip install --quiet --disable-pip-version-check 'numpy<2' mindspore==2.10.0 msgspec
	touch $@

.venv/.suite: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.dev: .venv/.suite
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
