# Gates each pull request on the build of its base. Copy it to .github/workflows/, and change `env`.
name: Conformance

on: pull_request

permissions:
  contents: read

env:
  BUILD: make # run in each checkout
  LIBRARY: build/libnnacl.so # what that makes
  HEADERS: . # the folder that holds nnacl/ or nnacl_c/
  NNCONFORM: ./tools/nnconform # a checkout or a wheel of the suite, as pip takes it

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          path: new
      - uses: actions/checkout@v7
        with:
          path: old
          ref: ${{ github.event.pull_request.base.sha }}
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: pip install "$NNCONFORM"
        working-directory: new
      - run: for side in old new; do (cd "$side" && eval "$BUILD"); done
      - run: nnconform run --oracle="new/$LIBRARY" --baseline="old/$LIBRARY" --include="new/$HEADERS"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: report
          path: nnconform-report
