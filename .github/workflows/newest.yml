# Ignores the locks, so that a library's change is noticed before a reader meets it.
name: Newest libraries

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.x"
          check-latest: true
      - run: pip install -e ".[book]" polars pyarrow
      - run: pip list
      - run: pytest
      - if: ${{ !cancelled() }}
        run: jupyter-book build . --warningiserror --nitpick --keep-going
      - if: ${{ !cancelled() }}
        run: pytest tests/assignments tests/grading tests/course -m course -n 0
