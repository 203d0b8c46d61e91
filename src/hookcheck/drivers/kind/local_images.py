"""Reads images from the user's own Docker or Podman. It never pulls."""

import json
import os
import re
import shutil
import tarfile
from collections.abc import Mapping
from pathlib import Path

from hookcheck.drivers.process import execute

_TAGGED = re.compile(r"[A-Za-z0-9][\w.:/-]*", re.ASCII)  # An archive cannot keep a digest.
_ROOT_STORE = Path("/var/lib/containers/storage")


def full_name(name: str) -> str:
    """The name under which kubelet asks for an image."""
    first, slash, _ = name.partition("/")
    if not slash:
        name = f"docker.io/library/{name}"
    elif first != "localhost" and not re.search("[.:]", first):
        name = f"docker.io/{name}"
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def export(name: str, archive: Path, environ: Mapping[str, str]) -> str | None:
    """Saves the image, and returns the full name that it has in the archive. None if no engine has it."""
    if not _TAGGED.fullmatch(name):
        return None
    tagged = name if ":" in name.rpartition("/")[2] else f"{name}:latest"  # Or Docker saves every tag.
    for engine in _engines(environ):
        archive.unlink(missing_ok=True)
        if execute([*engine, "save", "--output", archive, tagged], timeout=900, env=environ).code == 0:
            with tarfile.open(archive) as saved:
                manifest = saved.extractfile("manifest.json")
                if manifest and (tags := json.load(manifest)[0].get("RepoTags")):
                    return full_name(tags[0])
    return None


def _engines(environ: Mapping[str, str]) -> list[list[str]]:
    docker, podman = (shutil.which(name, path=environ.get("PATH")) for name in ("docker", "podman"))
    engines = [[docker]] if docker else []
    if podman and os.geteuid() != 0:
        engines.append([podman])
    elif podman and (_ROOT_STORE.exists() or "CONTAINERS_STORAGE_CONF" in environ):  # Asking would create a store.
        engines.append(["unshare", "--net", "--mount", podman])  # Root's Podman leaves a mount behind.
    return engines
