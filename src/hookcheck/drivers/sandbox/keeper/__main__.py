"""Runs the keeper without importing the rest of hookcheck, which would slow the start of every node."""

import importlib
import os
import sys

if __name__ == "__main__":
    sys.path[0] = os.path.dirname(sys.path[0])  # noqa: PTH120
    sys.exit(importlib.import_module(f"keeper.{sys.argv[1]}").main(*sys.argv[2:]))
