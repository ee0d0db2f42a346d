name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/lplc/data
          key: data-${{ hashFiles('datasets/*.yaml') }}
      - run: make install
      # The build for the CPU saves gigabytes.
      - run: .venv/bin/uv pip install --python .venv --torch-backend cpu torch
      - run: make deep
      - run: make programs
      - run: make lint
      - run: make docs
      - run: make data
      - run: make test
      - run: make test-slow TEST_ARGS=--require-data
      - run: make check

  versions:
    name: ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        include:
          - {target: test-lowest, python: "3.11"}
          - {target: test-newest, python: "3.14"}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make ${{ matrix.target }}

  systems:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install --editable ".[test]"
      # The demo runs in the system's own encoding, as it does for users. The tests take UTF-8 for granted.
      - run: lplc run digits
      - run: lplc report results/digits
      - run: pytest --numprocesses auto -m "not slow"
        env:
          PYTHONUTF8: "1"
