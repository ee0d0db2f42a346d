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
      # The tests of files that `make data` does not download are left out here.
      - run: make test-all TEST_ARGS="--require-data -m 'not by_hand'"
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
