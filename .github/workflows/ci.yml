name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Install LaTeX and a browser for the report's tests
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends chromium texlive-latex-base texlive-latex-recommended
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install -e ".[dev]"
      - run: optarena run
      - run: optarena leaderboard --reference
      # The other tests send signals and set permissions as only Linux does.
      - run: >-
          pytest -n auto tests/plugins tests/baselines tests/harness/api tests/harness/core
          tests/harness/analysis tests/tasks/tables

  benchmarks:
    # Both commits run on one machine, so only their ratio matters.
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install "asv>=0.6.6" virtualenv
      - run: asv machine --yes
      - name: Fail on a regression
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: asv continuous --factor 1.5 --interleave-rounds --show-stderr "$BASE" HEAD
