# Every target creates or updates the environment in .venv first.
PYTHON ?= python3
BIN := .venv/bin
ENVIRONMENT := .venv/installed
FACES := yale extended-yaleb lfw

.PHONY: install deep demo test lint data check check-all benchmark peers

install: $(ENVIRONMENT)

$(ENVIRONMENT): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# The extra for pretrained networks. TORCH names a release, for one that is built for the CPU alone.
deep: $(ENVIRONMENT)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check $(TORCH) --editable '.[deep]'

# The main job on scikit-learn's digits. It downloads no data.
demo: $(ENVIRONMENT)
	$(BIN)/lplc run configs/digits.yaml

# With TEST_ARGS=--require-data, a test that lacks its data or the extra fails and does not skip.
test: $(ENVIRONMENT)
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 $(TEST_ARGS)

lint: $(ENVIRONMENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

data: $(ENVIRONMENT)
	for name in $(FACES); do $(BIN)/lplc data fetch $$name || exit; done

# Hold all of Table 2, and two rows of Tables 3 and 4, to their bounds.
check: $(ENVIRONMENT)
	$(BIN)/lplc run configs/yale.yaml --check
	$(BIN)/lplc run configs/extended-yaleb.yaml --check --methods lplc-hdl,crc
	$(BIN)/lplc run configs/lfw.yaml --check --methods lplc-hdl,crc

check-all: $(ENVIRONMENT)
	for name in $(FACES); do $(BIN)/lplc run configs/$$name.yaml --check || exit; done

benchmark: $(ENVIRONMENT)
	$(BIN)/python benchmarks/iteration.py

peers: $(ENVIRONMENT)
	$(BIN)/python benchmarks/peers.py
