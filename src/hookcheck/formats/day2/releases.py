"""Which Ansible a cluster release runs."""

from pathlib import Path

from hookcheck.formats.day2.settings import RELEASE
from hookcheck.model.settings import Config

PACKAGES = {"2.12.10": "5.10.0", "2.16.3": "8.3.0"}  # The `ansible` package that comes with each ansible-core.
RELEASES = {
    **dict.fromkeys(("16.2.0", "17.2.0", "16.3.0", "17.3.0", "2.27.0", "2.28.0"), "2.12.10"),
    "20.1.0": "2.16.3",
}


def cores_for(module: Path, config: Config) -> tuple[str, ...]:
    """The versions of ansible-core that the module must work with: all of them, unless its release is known."""
    return cores_of(release_of(module, config)) or tuple(PACKAGES)


def release_of(module: Path, config: Config) -> str:
    declared = config.declared("day2")
    return next((RELEASE.of(declared[path]) for path in (module, *module.parents) if path in declared), None) or ""


def cores_of(release: str) -> tuple[str, ...]:
    series = release.split(".")[:2]
    return tuple({core for known, core in RELEASES.items() if known.split(".")[:2] == series})
