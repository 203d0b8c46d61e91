"""Things that are slow to build, kept on disk. An entry either is complete or does not exist."""

import hashlib
import json
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hookcheck.drivers.images.uses import record_use
from hookcheck.drivers.locks import locked
from hookcheck.drivers.process import execute, system_env
from hookcheck.model.cache_home import cache_home
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Progress

RELOCATE = "Set HOOKCHECK_CACHE to a writable directory on a local ext4, XFS or Btrfs file system with 2 GB free."


@dataclass(frozen=True, slots=True)
class Cache:
    root: Path
    as_owner: tuple[str, ...] = ()  # Goes before a command that needs rights over every file of an image.

    @classmethod
    def locate(cls, environ: Mapping[str, str]) -> "Cache":
        return cls(cache_home(environ))

    def directory(self, name: str) -> Path:
        """A directory that other users cannot enter, as images hold set-uid programs."""
        path = self.root / name
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise RuntimeUnavailableError(f"Cannot create {path}: {error.strerror}.", RELOCATE) from error
        return path

    def place(self, name: str, recipe: object) -> Path:
        digest = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:12]
        return self.directory("images") / f"{name}-{digest}"

    def entry(
        self, name: str, recipe: object, build: Callable[[Path], None], progress: Progress, *, renew: bool = False
    ) -> Path:
        """The directory that `build` fills. `recipe` is JSON data: everything that its content depends on.

        `renew` replaces one that exists, so nobody else may be using it.
        """
        entry = self.place(name, recipe)
        record_use(entry)
        if entry.is_dir() and not renew:
            return entry
        waiting = f"Waiting for another hookcheck process to build {name}"
        try:
            with (
                locked(entry.with_name(f".{name}.lock"), create=True, wait=lambda: progress(waiting)),
                _sigterm_unwinds(),
            ):
                if renew or not entry.is_dir():
                    self._publish(entry, entry.with_name(f".{name}.partial"), build)
        except OSError as error:
            raise RuntimeUnavailableError(f"Cannot build {entry}: {error}.", RELOCATE) from error
        return entry

    def sweep(self) -> Iterator[Path]:
        """Remove what killed builds left, and name it."""
        for partial in sorted(self.root.glob("images/.*.partial")):
            try:
                with locked(partial.with_suffix(".lock"), create=True, wait=False):
                    self.discard(partial)
                    if partial.exists():
                        raise RuntimeUnavailableError(f"Cannot remove {partial}.", "Remove it as root.")
            except BlockingIOError:  # It is being built.
                continue
            yield partial

    def _publish(self, entry: Path, partial: Path, build: Callable[[Path], None]) -> None:
        self.discard(partial)  # Left by a build that was killed.
        try:
            partial.mkdir()
            build(partial)
            os.sync()  # Or a power cut could keep the name and lose the content.
            if entry.exists():
                entry.rename(partial / ".replaced")
            partial.rename(entry)
            self.discard(entry / ".replaced")
        finally:
            self.discard(partial)

    def discard(self, tree: Path) -> None:
        if tree.exists():
            execute([*self.as_owner, "rm", "-rf", "--one-file-system", "--", tree], timeout=900, env=system_env())


class UnbuiltError(Exception):
    pass


class ReadOnlyCache(Cache):
    """Gives only what it already has."""

    def entry(self, name: str, recipe: object, *_: object, **__: object) -> Path:
        if not (entry := self.place(name, recipe)).is_dir():
            raise UnbuiltError
        return entry


def entries(images: Path) -> set[str]:
    """Whatever else is in the directory is not ours to remove."""
    if not images.exists():
        return set()
    found = (path for path in images.iterdir() if path.is_dir() and not path.is_symlink())
    return {path.name for path in found if re.fullmatch(r"[a-z][\w.-]*-[0-9a-f]{12}", path.name)}


class _Terminated(BaseException):
    pass


@contextmanager
def _sigterm_unwinds() -> Iterator[None]:
    """Let `finally` blocks run before SIGTERM ends the process."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def unwind(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
