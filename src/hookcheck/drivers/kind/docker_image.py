"""Gives the node's image to Docker.

Not with `docker import`: the containerd image store would first compress it, which takes longer than all the rest.
"""

import hashlib
import json
import tarfile
from pathlib import Path

from hookcheck.drivers.kind import image_facts
from hookcheck.drivers.kind.engine import Engine, succeeded

_LAYER, _CONFIG = "layer.tar", "config.json"


def load_saved(docker: Engine, *parts: Path) -> None:
    """Together, the files are an archive as `docker save` writes it."""
    succeeded(docker.run_on(parts, ["load", "--quiet"], timeout=900), "load the node image")


def load_root(docker: Engine, root: Path, name: str, scratch: Path) -> None:
    """`root` is an archive of a bare root file system. It becomes the one layer, without being copied."""
    with root.open("rb") as layer:
        digest = hashlib.file_digest(layer, "sha256").hexdigest()
    config = {
        "os": "linux",
        "architecture": "amd64",
        "config": {"Entrypoint": [image_facts.ENTRYPOINT], "Env": image_facts.ENVIRONMENT},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}"]},
    }
    manifest = [{"Config": _CONFIG, "RepoTags": [name], "Layers": [_LAYER]}]
    before, after = scratch / "before-layer", scratch / "after-layer"
    before.write_bytes(
        _member(_CONFIG, config) + _member("manifest.json", manifest) + _header(_LAYER, root.stat().st_size)
    )
    after.write_bytes(bytes(2 * tarfile.BLOCKSIZE))  # The end. The layer, being an archive, fills whole blocks.
    load_saved(docker, before, root, after)


def _member(name: str, content: object) -> bytes:
    body = json.dumps(content).encode()
    return _header(name, len(body)) + body + bytes(-len(body) % tarfile.BLOCKSIZE)


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf()
