# Every target creates or updates the environment in .venv first.
PYTHON ?= python3
BIN := .venv/bin
ENVIRONMENT := .venv/installed
FACES := yale extended-yaleb lfw
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
APT := $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get --quiet=2
INSTALL := $(APT) update && $(APT) install --no-install-recommends

.PHONY: install deep programs demo test lint data check check-all timing bench benchmark peers

install: $(ENVIRONMENT)

$(ENVIRONMENT): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# The extra for pretrained networks. TORCH names a release, for one that is built for the CPU alone.
deep: $(ENVIRONMENT)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check $(TORCH) --editable '.[deep]'

# The tests read the report in a browser, and compile its LaTeX. This is for Debian and its relatives.
programs:
	command -v chromedriver || { $(INSTALL) chromium chromium-driver; }
	kpsewhich booktabs.sty || { $(INSTALL) texlive-latex-base texlive-latex-recommended; }

# The main job on scikit-learn's digits. It downloads no data.
demo: $(ENVIRONMENT)
	$(BIN)/lplc run configs/digits.yaml

# With TEST_ARGS=--require-data, a test that lacks its data, the extra or a program fails and does not skip.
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

check-all: deep
	for name in $(FACES) caltech101 flowers102; do $(BIN)/lplc run configs/$$name.yaml --check || exit; done

# Table 7. Leave the machine idle while it runs.
timing: $(ENVIRONMENT)
	$(BIN)/lplc timing configs/extended-yaleb.yaml configs/lfw.yaml configs/caltech101.yaml \
		--methods d-ksvd,lc-ksvd,fddl,dl-copar,clsddl-lc,lplc-hdl,wdsrc --out results/reference/timing

# All of it takes about half an hour. PARTS names some: see benchmarks/bench.py --help.
bench: $(ENVIRONMENT)
	$(BIN)/python benchmarks/bench.py $(PARTS)

benchmark:
	$(MAKE) bench PARTS=iteration

peers: $(ENVIRONMENT)
	$(BIN)/python benchmarks/peers.py
