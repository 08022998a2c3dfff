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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/nnconform/mindspore-*
          key: releases-2.10.0-x86_64-aarch64
      # Every seed in here is fixed, so a red run means that the change did it.
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: nnconform-report
