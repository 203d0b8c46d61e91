"""The image that the cluster's node starts from: kind's own, or the one that is built from packages."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind import image_facts, podman
from hookcheck.drivers.kind.engine import Engine, succeeded
from hookcheck.drivers.kind.image import node_image
from hookcheck.drivers.process import execute
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.node import Progress

_STOCK = f"docker.io/kindest/node:{image_facts.VERSION}"
_STOCK_ENTRY = "kindest-node"


@dataclass(frozen=True, slots=True)
class Base:
    archive: Path
    stock: bool

    @property
    def name(self) -> str:
        """In the engine."""
        return _STOCK if self.stock else f"localhost/hookcheck/node:{self.archive.parent.name}"

    def install(self, engine: Engine, directory: Path, cache: Cache, progress: Progress) -> None:
        """Gives the image to the engine whose settings are in `directory`."""
        if engine.program == "podman":
            podman.add_store(directory, self._unpacked(engine, cache, progress))
        elif self.stock or engine.run(["image", "inspect", self.name], timeout=60).code:
            succeeded(engine.run(self._loading(), timeout=900), "load the node image")

    def _unpacked(self, engine: Engine, cache: Cache, progress: Progress) -> Path:
        """Each cluster's Podman starts empty, and unpacking the image takes as long as starting Kubernetes."""

        def build(into: Path) -> None:
            progress("Unpacking the node image for Podman. This happens once")
            apart = ["unshare", "--mount", "podman", f"--root={into}", "--runroot=/run/unpack", "--tmpdir=/run/unpack"]
            succeeded(engine.beside([*apart, *self._loading()], timeout=900), "load the node image")

        version = succeeded(engine.run(["--version"], timeout=60), "run Podman")
        return cache.entry("podman-store", [self.name, image_facts.IMPORT_CHANGES, version], build, progress)

    def _loading(self) -> list[str | Path]:
        if self.stock:
            return ["load", "--input", self.archive]
        return ["import", *(f"--change={change}" for change in image_facts.IMPORT_CHANGES), self.archive, self.name]


def find_base(cache: Cache, program: str, environ: Mapping[str, str], progress: Progress) -> Base:
    """Asks a registry only if this cache has never had either image."""
    wanted = environ.get("HOOKCHECK_KIND_IMAGE") or None
    if wanted not in (None, "packages", "registry"):
        raise UsageError(f"HOOKCHECK_KIND_IMAGE is {wanted!r}.", "Set it to packages or registry, or unset it.")
    if wanted == "registry" or not (wanted or _built_before(cache)):
        try:
            entry = cache.entry(_STOCK_ENTRY, _STOCK, lambda into: _pull(into, program, environ, progress), progress)
        except RuntimeUnavailableError:
            if wanted:
                raise
            progress(f"{_STOCK} could not be pulled, so the node image is built from packages")
        else:
            return Base(entry / "image.tar", stock=True)
    return Base(node_image(cache, progress), stock=False)


def base_is_cached(cache: Cache) -> bool:
    return _built_before(cache) or cache.place(_STOCK_ENTRY, _STOCK).is_dir()


def _built_before(cache: Cache) -> bool:
    return any(cache.root.glob("images/kind-node-*"))


def _pull(into: Path, program: str, environ: Mapping[str, str], progress: Progress) -> None:
    progress(f"Pulling {_STOCK}. This happens once")
    with tempfile.TemporaryDirectory(dir=into) as store, tempfile.TemporaryDirectory() as state:
        apart = ["unshare", "--mount", "podman", f"--root={store}", f"--runroot={state}", f"--tmpdir={state}"]
        engine = apart if program == "podman" else [program]
        succeeded(execute([*engine, "pull", _STOCK], timeout=900, env=environ), f"pull {_STOCK}")
        saved = execute([*engine, "save", "--output", into / "image.tar", _STOCK], timeout=900, env=environ)
        succeeded(saved, f"save {_STOCK}")
