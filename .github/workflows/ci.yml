name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  everything:
    name: Everything, on Ubuntu 24.04
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Make room for the nodes' images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: .ci/run

  quick:
    name: Quick tests, Python ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04]
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
        include:
          - {os: macos-15, python: "3.11"}
          - {os: macos-15, python: "3.15"}
          - {os: windows-2025, python: "3.11"}
          - {os: windows-2025, python: "3.15"}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      # What `scripts/test --quick` does, without its POSIX shell.
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pytest -n auto -m "not node and not slow" --cov
        env:
          PYTHONUTF8: "1" # For the tests' own files. tests/test_portability.py checks that hookcheck does without.
