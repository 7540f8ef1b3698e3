name: Test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os != 'Windows'
        run: .ci/run
        env:
          PYTHON: python
      # The other modules' tests need fork, a pseudo-terminal or a POSIX shell.
      - if: runner.os == 'Windows'
        shell: bash
        run: |
          python -m pip install -e '.[dev]'
          python -m pytest -n auto tests/test_{guards,state_machine,records,links,search,sweep}.py \
            tests/test_{history,citations,expiry,replacing}.py
