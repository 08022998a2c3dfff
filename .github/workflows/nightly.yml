name: Nightly campaign

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/cache@v4
        with:
          path: ~/.cache/nnconform/mindspore-*
          key: releases-2.10.0-x86_64
      - uses: actions/cache/restore@v4
        with:
          path: corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      # The seed is new each night. A campaign takes no Hypothesis profile, so CI=true does not fix it.
      # Status 1 means new findings, on which the merged run decides.
      - name: Fuzz
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >
          nnconform fuzz --oracle=reference --oracle=mindspore==2.10.0 --time=30m
          --seed="$GITHUB_RUN_ID" --shard="$SHARD" --corpus=corpus --report="runs/${SHARD%/*}"
          || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: |
            runs
            corpus

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge the shards, and fail on new findings
        run: nnconform merge runs/* --report=report
      - name: Write the job summary
        if: always()
        run: nnconform report report --format=markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report
      - uses: actions/cache/save@v4
        if: always() && hashFiles('corpus/*') != ''
        with:
          path: corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
