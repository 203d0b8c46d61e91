"""Which Ansible a cluster release runs."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.model.finding import Problem
from hookcheck.model.settings import Config
from hookcheck.model.source import Span
from hookcheck.syntax.files import Files

PACKAGES = {"2.12.10": "5.10.0", "2.16.3": "8.3.0"}  # The `ansible` package that comes with each ansible-core.
RELEASES = {
    **dict.fromkeys(("16.2.0", "17.2.0", "16.3.0", "17.3.0", "2.27.0", "2.28.0"), "2.12.10"),
    "20.1.0": "2.16.3",
}


def cores_for(module: Path, config: Config) -> tuple[str, ...]:
    """The versions of ansible-core that the module must work with: all of them, unless its release is known."""
    return _cores(_release(module, config)) or tuple(PACKAGES)


def release_problems(module: Path, config: Config, files: Files) -> Iterator[Problem]:
    release = _release(module, config)
    if release and not _cores(release):
        text = files.text(config.file) if config.file else None
        quoted = text and re.search(rf"""["']{re.escape(release)}["']""", text)
        span = text.span(quoted.start()) if text and quoted else Span(module)
        message = f"`{release}` is not a known release, so ansible-core {' and '.join(PACKAGES)} are both assumed"
        yield Problem("unknown-release", message, span, remedy=f"Name one of {', '.join(RELEASES)}, or none.")


def _release(module: Path, config: Config) -> str:
    declared = config.declared("day2")
    return next((declared[path].release for path in (module, *module.parents) if path in declared), None) or ""


def _cores(release: str) -> tuple[str, ...]:
    series = release.split(".")[:2]
    return tuple({core for known, core in RELEASES.items() if known.split(".")[:2] == series})
