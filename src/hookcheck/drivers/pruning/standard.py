"""The images that this release needs whatever the project, found by going through a run's steps without building."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.drivers.images import ansible
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.kind.base import Base
from hookcheck.drivers.kind.engine import Engine
from hookcheck.drivers.kind.image import node_image
from hookcheck.drivers.kind.tools import has_kubernetes, tools
from hookcheck.drivers.kind.worker_image import runtime
from hookcheck.drivers.process import find_program, system_env
from hookcheck.drivers.sandbox.host import inspect_host
from hookcheck.drivers.sandbox.layers import Layers
from hookcheck.drivers.sandbox.repository import Repositories
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.packages import Demand


@dataclass(frozen=True, slots=True)
class _Listing(Cache):
    """Notes what it is asked for, and changes nothing."""

    asked: set[str] = field(default_factory=set)

    def directory(self, name: str) -> Path:
        return self.root / name

    def entry(self, name: str, recipe: object, *_: object, **__: object) -> Path:
        entry = self.place(name, recipe)
        self.asked.add(entry.name)
        return entry


def standard_images(cache: Cache) -> set[str]:
    listing = _Listing(cache.root)
    programs = tools(listing, _silent)
    try:
        host = inspect_host()
    except RuntimeUnavailableError:
        if any(cache.root.glob("images/system-*")):  # Their names depend on the ids that this user's nodes have.
            raise
        return listing.asked
    layers = Layers(host, listing, _silent)
    with_programs = programs if has_kubernetes() and programs.is_dir() else None
    for real_runtime in (None, runtime(listing, _silent)):
        for series in (None, *ansible.KNOWN):
            image = layers.stack(series, kubernetes_tools=with_programs, runtime=real_runtime)
            if image[-1].is_dir():  # A repository's recipe is read from the layers below it.
                repositories = Repositories(host, listing, _silent, [layer for layer in image if layer.is_dir()])
                repositories.layer(Demand(), "")
                repositories.lists()
    if podman := find_program("podman"):
        with suppress(RuntimeUnavailableError):  # A Podman that does not run needs no store.
            engine = Engine(podman, "", system_env())
            Base(node_image(listing, _silent), stock=False).unpacked(engine, listing, _silent)
    return listing.asked


def _silent(_: str) -> None:
    pass
