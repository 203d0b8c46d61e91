"""Finds a program that `--with` lets a format's loader run."""

import os
from pathlib import Path

from hookcheck.model.errors import LinterError


def located(name: str) -> Path:
    """On the PATH, or else among those that `hookcheck setup` has fetched. Nothing is fetched here."""
    import shutil  # Most lints run no program.

    if found := shutil.which(name):
        return Path(found).absolute()
    from hookcheck.drivers.images.cache import Cache
    from hookcheck.drivers.kind.tools import PROGRAMS, fetched_program

    if fetched := fetched_program(name, Cache.locate(os.environ)):
        return fetched
    or_setup = ", fetch it with `hookcheck setup`" if name in PROGRAMS else ""
    raise LinterError(
        f"{name} is not installed: it is not on PATH.", f"Install it{or_setup}, or leave it out of --with."
    )
