"""Where hookcheck keeps what it could make again."""

from collections.abc import Mapping
from pathlib import Path


def cache_home(environ: Mapping[str, str]) -> Path:
    """Raises `RuntimeError` if that is in a home directory, and there is none."""
    if chosen := environ.get("HOOKCHECK_CACHE"):
        return Path(chosen).expanduser().resolve()
    return Path(environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "hookcheck"
