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
      - run: make lint
      - run: make data
      # Deng Cai's split files are not downloaded, so their test is left out here.
      - run: make test TEST_ARGS="--require-data -m 'not by_hand'"
      - run: make check
