"""The layer with a node's offline package repository. All such layers share one copy of each package."""

import hashlib
import os
import platform
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.images import repository
from hookcheck.drivers.images.cache import Cache
from hookcheck.drivers.sandbox import network
from hookcheck.drivers.sandbox.host import SandboxHost
from hookcheck.drivers.sandbox.lifecycle import unbooted_node
from hookcheck.drivers.sandbox.node_config import NodeConfig
from hookcheck.drivers.sandbox.overlay import Overlay
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Node, Progress
from hookcheck.model.packages import REPOSITORY, Demand

_STATUS = "/var/lib/dpkg/status"


@dataclass(frozen=True, slots=True)
class Repositories:
    host: SandboxHost
    cache: Cache
    progress: Progress
    image: Sequence[Path]  # Topmost first.

    def fits(self) -> bool:
        """A team's own image may be of a system that Debian 12's packages are not for."""
        has_bindings = self._file("/usr/lib/python3/dist-packages/apt").is_dir()
        return has_bindings and self._read("/etc/debian_version").startswith(b"12.")

    def layer(self, demand: Demand, release: str) -> Path:
        installed = hashlib.sha256(self._read(_STATUS) + self._read("/etc/apt/sources.list")).hexdigest()
        # Kernel packages are named after the running kernel, and only a pinned version depends on the release.
        is_pinned = any("=" in name for name in demand.installed)
        asked = [demand.installed, demand.mentioned, platform.release(), release if is_pinned else ""]
        recipe = [self.image[-1].parent.name, installed, asked, repository.recipe()]

        def build(into: Path) -> None:
            if demand:
                self._fill(into / "root", demand, release)
                return
            with unbooted_node(self.host, self.cache, self.image, keep_changes_in=into / "root") as node:
                repository.publish(node)

        return self.cache.entry("repository", recipe, build, self.progress) / "root"

    def _fill(self, root: Path, demand: Demand, release: str) -> None:
        """One process at a time is here, as it holds the lock of the cache's entry."""
        pool = self.cache.directory("images") / f"pool-{self.image[-1].parent.name}"
        pool.mkdir(exist_ok=True)
        began = time.time_ns()
        lists = self.lists()
        try:
            self._fetch(root, lists, pool, demand, release)
        except RuntimeUnavailableError:
            if lists.parent.stat().st_ctime_ns >= began:
                raise
            # The mirror may have dropped the versions that the cached lists name.
            root.rename(root.with_name("abandoned"))
            self._fetch(root, self.lists(renew=True), pool, demand, release)
            self.cache.discard(root.with_name("abandoned"))
        own = root / REPOSITORY.lstrip("/") / "pool"
        for name in (f"{sha256}.deb" for sha256 in repository.fetched(root)):
            source, target = (own, pool) if (own / name).exists() else (pool, own)
            with suppress(FileExistsError):
                os.link(source / name, target / name)

    def _fetch(self, root: Path, lists: Path, pool: Path, demand: Demand, release: str) -> None:
        self.progress("Fetching the packages that the bundle may install")
        bare = Overlay(Path(), (self.image[-1],)).original(_STATUS).read_text(errors="replace")
        base = re.findall(r"(?m)^Package: (\S+)", bare)
        with self._node_with_mirror([lists, *self.image], root) as node:
            repository.fetch(node, demand, release, base, (file.stem for file in pool.iterdir()))
            repository.publish(node)

    def lists(self, *, renew: bool = False) -> Path:
        def build(into: Path) -> None:
            self.progress("Fetching the mirror's package lists")
            with self._node_with_mirror(self.image[-1:], into / "root") as node:
                repository.fetch_lists(node)

        recipe = [self.image[-1].parent.name, repository.lists_recipe()]
        return self.cache.entry("package-lists", recipe, build, self.progress, renew=renew) / "root"

    @contextmanager
    def _node_with_mirror(self, layers: Sequence[Path], changes: Path) -> Iterator[Node]:
        with (
            network.connected(NodeConfig(), "node", mirror_only=True) as config,
            unbooted_node(self.host, self.cache, layers, config, keep_changes_in=changes) as node,
        ):
            yield node

    def _file(self, path: str) -> Path:
        return Overlay(Path(), tuple(self.image)).original(path)

    def _read(self, path: str) -> bytes:
        file = self._file(path)
        return file.read_bytes() if file.is_file() and not file.is_symlink() else b""
