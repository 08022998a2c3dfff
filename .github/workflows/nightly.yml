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
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - name: Install what runs the Arm build
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross libstdc++6-arm64-cross
      - uses: actions/cache@v5
        with:
          path: ~/.cache/nnconform/mindspore-*
          key: nightly-releases-2.10.0-2.7.0rc1-lite-2.0.0
      - uses: actions/cache/restore@v5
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
          nnconform fuzz --oracle=reference --oracle=mindspore==2.10.0
          --oracle=mindspore==2.7.0rc1 --oracle=mindspore==2.7.0rc1@aarch64
          --oracle=mindspore-lite==2.0.0 --oracle=mindspore-lite==2.0.0@aarch64 --time=40m
          --seed="$GITHUB_RUN_ID" --shard="$SHARD" --corpus=corpus --report="runs/${SHARD%/*}"
          || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v7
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
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge the shards, and fail on new findings
        run: nnconform merge runs/* --report=report
      - name: Write the job summary
        if: always()
        run: nnconform report report --format=markdown >>"$GITHUB_STEP_SUMMARY"
      # A release has no source in this repository, so its alerts point at this file.
      - name: Write the new findings as SARIF
        if: always()
        run: >
          nnconform report report --format=sarif --only-new --anchor=.github/workflows/nightly.yml
          --output=report/new.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: always() && hashFiles('report/new.sarif') != ''
        continue-on-error: true # A private repository may not have code scanning.
        with:
          sarif_file: report/new.sarif
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: report
      - uses: actions/cache/save@v5
        if: always() && hashFiles('corpus/*') != ''
        with:
          path: corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}

  reproducers:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install --editable '.[dev]'
      - name: Compile and run the C program of every shipped shape finding
        run: EVERY_REPRODUCER=1 pytest tests/test_repro.py -k shipped
