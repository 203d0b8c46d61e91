"""Builds a part of the sandbox node's image, in a process of its own since it needs root.

Usage: image.py system | node | ansible SERIES
"""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).absolute().parents[2] / "src"))  # pip is still installing hookcheck.

from hookcheck.drivers.images import ansible
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.model.errors import HookcheckError


def build(part: str, series: str = "") -> None:
    host = inspect_host()
    layers = Layers(host, replace(Cache.locate(os.environ), as_owner=host.ids.as_owner), partial(print, flush=True))
    system = layers.debian()
    if part == "node":
        layers.stack(None)
    elif part == "ansible":
        layers.ansible(ansible.series(series), system)


if __name__ == "__main__":
    try:
        build(*sys.argv[1:])
    except HookcheckError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
