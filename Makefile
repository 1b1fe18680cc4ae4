VENV ?= .venv
TABLES ?= 200
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint check-wheel train bench bench-floor

demo: $(VENV)/run
	$(BIN)/feltsight demo $(ARGS)

test: $(VENV)/dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

# The training package is type-checked against PyTorch itself.
lint: $(VENV)/dev $(VENV)/train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-wheel: $(VENV)/dev
	scripts/check-wheel $(BIN)/python

train: $(VENV)/train
	$(BIN)/feltsight train models $(ARGS)

bench: $(VENV)/train
	scripts/mediamtx
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-floor: $(VENV)/dev
	scripts/system-packages postgresql
	$(BIN)/python -m benchmarks.floor --tables $(TABLES) $(ARGS)

$(VENV)/run: .python-version pyproject.toml constraints.txt scripts/qt-packages.txt
	@PYTHON="$(PYTHON)" scripts/create-venv $(VENV)
	scripts/system-packages $$(cat scripts/qt-packages.txt)
	$(INSTALL) --editable .
	touch $@

$(VENV)/dev: $(VENV)/run
	scripts/system-packages poppler-utils
	$(INSTALL) --editable '.[dev,floor]'
	touch $@

$(VENV)/train: $(VENV)/run training/packages.txt
	scripts/system-packages $$(cat training/packages.txt)
	$(INSTALL) --no-compile --editable '.[train]'
	touch $@
