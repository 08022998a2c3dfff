name: Pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v5
        with:
          path: ~/.cache/nnconform/mindspore-*
          key: releases-2.10.0-2.7.0rc1-lite-2.0.0
      # Every seed in here is fixed, so a red run means that the change did it.
      - run: .ci/run
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: nnconform-report
