"""Reads images from the user's own Docker or Podman. It never pulls."""

import json
import os
import re
import shutil
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from hookcheck.drivers.kind.docker_daemon import other_than_docker
from hookcheck.drivers.process import execute
from hookcheck.model.errors import RuntimeUnavailableError

_TAGGED = re.compile(r"[A-Za-z0-9][\w.:/-]*", re.ASCII)  # An archive cannot keep a digest.
_ROOT_STORE = Path("/var/lib/containers/storage")
# Not `kind load`, which asks for all platforms: Docker's containerd store lists them all, and saves only those it has.
# containerd unpacks an image when a Pod first needs it, which spares the node's memory.
_IMPORT = """
ctr --namespace=k8s.io images import --no-unpack -
[ "$0" = "$1" ] || ctr --namespace=k8s.io images tag --force "$0" "$1"
"""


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
    for save in _save_commands(archive, environ):
        archive.unlink(missing_ok=True)
        if execute([*save, tagged], timeout=900, env=environ).code == 0 and (saved_as := _name_in(archive)):
            return saved_as
    return None


def _name_in(archive: Path) -> str | None:
    with tarfile.open(archive) as saved:
        files = set(saved.getnames())
        manifest = saved.extractfile("manifest.json") if "manifest.json" in files else None
        image = json.load(manifest)[0] if manifest else {}
    if not image.get("RepoTags"):
        return None
    name = image["RepoTags"][0]
    # Neither `docker save` nor the node's import complains: https://github.com/moby/moby/issues/49473
    if not files.issuperset(image.get("Layers") or ()):
        raise RuntimeUnavailableError(
            f"Docker saved {name} without its layers. "
            "Its containerd image store does not download a layer that it has already unpacked for another image.",
            "Remove this image and those that share its layers, and pull it again before them.",
        )
    return full_name(name)


def import_command(name: str, saved_as: str) -> list[str]:
    """Reads what `export` wrote, in a node. Podman calls `app` localhost/app, and kubelet docker.io/library/app."""
    return ["sh", "-ec", _IMPORT, saved_as, full_name(name)]


def docker_save(archive: Path) -> list[str | Path]:
    """The image's name goes after it. Through a pipe: a snap's Docker may write neither the cache nor /tmp."""
    return ["bash", "-o", "pipefail", "-c", 'docker save "$1" | cat > "$0"', archive]


def _save_commands(archive: Path, environ: Mapping[str, str]) -> Iterator[list[str | Path]]:
    docker, podman = (shutil.which(name, path=environ.get("PATH")) for name in ("docker", "podman"))
    if docker and other_than_docker(docker, environ) is None:
        yield docker_save(archive)
    if podman and os.geteuid() != 0:
        yield [podman, "save", "--output", archive]
    elif podman and (_ROOT_STORE.exists() or "CONTAINERS_STORAGE_CONF" in environ):  # Asking would create a store.
        yield ["unshare", "--net", "--mount", podman, "save", "--output", archive]  # Root's leaves a mount behind.
