name: Regression gate

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the base commit is built too
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: make data
      - run: make gate BASE="$BASE"
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
