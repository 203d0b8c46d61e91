"""The image that the cluster's node starts from: the one that is built from packages, or on request kind's own."""

import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.images.cache import Cache, ReadOnlyCache, UnbuiltError
from hookcheck.drivers.kind import docker_image, image_facts, podman
from hookcheck.drivers.kind.engine import Engine, succeeded
from hookcheck.drivers.kind.image import node_image
from hookcheck.drivers.kind.local_images import docker_save
from hookcheck.drivers.process import execute, last_lines
from hookcheck.model.errors import RuntimeUnavailableError, UsageError
from hookcheck.model.node import Progress

# kindest/node:v1.34.3 as published with kind 0.31.0. The tag may move to an image that needs a later kind.
STOCK = "docker.io/kindest/node@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"
LOCAL_REPOSITORY = "localhost/hookcheck/node"
_STOCK_ENTRY = "kindest-node"
_BUSYBOX_MEMBER = f"./kind/images/{image_facts.BUSYBOX.replace('/', '_').replace(':', '_')}.tar"


@dataclass(frozen=True, slots=True)
class Base:
    archive: Path
    stock: bool

    @property
    def name(self) -> str:
        """In the engine."""
        return _local_name(self.archive.parent)

    def install(self, engine: Engine, directory: Path, cache: Cache, progress: Progress) -> None:
        """Gives the image to the engine whose settings are in `directory`."""
        if engine.program == "podman":
            podman.add_store(directory, self.unpacked(engine, cache, progress))
        elif engine.run(["image", "inspect", self.name], timeout=60).code:
            progress("Loading the node image into Docker. This happens once")
            if self.stock:
                docker_image.load_saved(engine, self.archive)
            else:
                docker_image.load_root(engine, self.archive, self.name, directory)

    def complete(self, engine: Engine, directory: Path, programs: Path, cache: Cache, progress: Progress) -> None:
        """Gives a running `kindest/node` the busybox image, which the other has built in."""
        if not self.stock:
            return
        archive = directory / "busybox.tar"
        with tarfile.open(node_image(cache, progress)) as built:
            busybox = built.extractfile(_BUSYBOX_MEMBER)
            assert busybox
            archive.write_bytes(busybox.read())
        load: list[str | Path] = [programs / "kind", "load", "image-archive", f"--name={engine.cluster}", archive]
        succeeded(engine.beside(load, timeout=300), f"load {image_facts.BUSYBOX} into the cluster")

    def unpacked(self, engine: Engine, cache: Cache, progress: Progress) -> Path:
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


def wants_stock(environ: Mapping[str, str]) -> bool:
    wanted = environ.get("HOOKCHECK_KIND_IMAGE") or "packages"
    if wanted not in ("packages", "registry"):
        raise UsageError(f"HOOKCHECK_KIND_IMAGE is {wanted!r}.", "Set it to packages or registry, or unset it.")
    return wanted == "registry"


def find_base(cache: Cache, program: str, environ: Mapping[str, str], progress: Progress) -> Base:
    """Asks a registry only if told to."""
    if not wants_stock(environ):
        return Base(node_image(cache, progress), stock=False)
    stock = stock_base(cache, program, environ, progress)
    node_image(cache, progress)  # For its busybox image.
    return stock


def stock_base(cache: Cache, program: str, environ: Mapping[str, str], progress: Progress) -> Base:
    def pull(into: Path) -> None:
        progress(f"Pulling kindest/node:{image_facts.VERSION}. This happens once")
        # An archive cannot keep a digest, and kind would pull a name with one again. So the image gets a local name.
        name = _local_name(cache.place(_STOCK_ENTRY, STOCK))
        with tempfile.TemporaryDirectory(dir=into) as store, tempfile.TemporaryDirectory() as state:
            apart = ["unshare", "--mount", "podman", f"--root={store}", f"--runroot={state}", f"--tmpdir={state}"]
            engine = apart if program == "podman" else [program]
            pulled = execute([*engine, "pull", STOCK], timeout=900, env=environ)
            if pulled.code:
                detail = "It took too long." if pulled.timed_out else last_lines(pulled.stderr)
                raise RuntimeUnavailableError(
                    f"Cannot pull {STOCK}:\n{detail}",
                    "Unset HOOKCHECK_KIND_IMAGE: the default image needs no registry.",
                )
            succeeded(execute([*engine, "tag", STOCK, name], timeout=60, env=environ), f"name {STOCK}")
            archive = into / "image.tar"
            save = [*engine, "save", "--output", archive] if program == "podman" else docker_save(archive)
            saved = execute([*save, name], timeout=900, env=environ)
            succeeded(saved, f"save {STOCK}")

    return Base(cache.entry(_STOCK_ENTRY, STOCK, pull, progress) / "image.tar", stock=True)


def base_is_cached(cache: Cache, program: str, environ: Mapping[str, str]) -> bool:
    """With the programs that it is built from. An image of another release does not count."""
    try:
        find_base(ReadOnlyCache(cache.root), program, environ, lambda _: None)
    except UnbuiltError:
        return False
    return True


def _local_name(entry: Path) -> str:
    return f"{LOCAL_REPOSITORY}:{entry.name}"
