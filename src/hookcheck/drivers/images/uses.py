"""Records which release used which entry of the cache, and when. `hookcheck clean --images` goes by that.

`images/.uses/RELEASE/` has an empty file for each entry, and a hidden one for each place where that release is
installed. Releases read each other's records, so neither this layout nor `release_at` may change.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hookcheck.drivers.locks import is_locked, locked

USES = ".uses"
_DRIVERS = Path(__file__).absolute().parents[1]
# A process has a shared lock on its release's records until it ends. They are here by device and inode.
_HELD: dict[tuple[int, int], ExitStack] = {}


def release_at(drivers: Path) -> str:
    """Named after the code that has the recipes, since every commit of a checkout has the same version number."""
    digest = hashlib.sha256()
    for directory, subdirectories, names in os.walk(drivers):
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__"})
        for name in sorted(name for name in names if not name.startswith(".")):
            digest.update(hashlib.sha256(Path(directory, name).read_bytes()).digest())
    return digest.hexdigest()[:12]


@cache
def this_release() -> str:
    return release_at(_DRIVERS)


def record_use(entry: Path) -> None:
    """Call it before looking for the entry. A clean-up has then either taken it already, or will leave it."""
    with suppress(OSError), locked(entry.parent, shared=True):  # A cache that cannot be written is still of use.
        records = entry.parent / USES / this_release()
        records.mkdir(parents=True, exist_ok=True)
        status = records.stat()
        if (identity := (status.st_dev, status.st_ino)) not in _HELD:
            _HELD.setdefault(identity, ExitStack()).enter_context(locked(records, shared=True))
            place = os.fsencode(_DRIVERS)
            (records / f".{hashlib.sha256(place).hexdigest()[:12]}").write_bytes(place)
        (records / entry.name).touch()


@dataclass(frozen=True, slots=True)
class Release:
    records: Path

    @property
    def is_running(self) -> bool:
        return is_locked(self.records)

    @property
    def is_installed(self) -> bool:
        places = (Path(os.fsdecode(file.read_bytes())) for file in self.records.glob(".*"))
        return self.records.name == this_release() or any(map(self._is_at, places))

    def last_uses(self) -> dict[str, float]:
        """The time, by the entry's name."""
        return {file.name: file.stat().st_mtime for file in self.records.glob("[!.]*")}

    def forget(self, name: str) -> None:
        (self.records / name).unlink(missing_ok=True)

    def _is_at(self, place: Path) -> bool:
        try:
            (place / "__init__.py").stat()
            return release_at(place) == self.records.name
        except PermissionError:  # Another user's, so it may well be.
            return True
        except OSError:
            return False


def releases(images: Path) -> Iterator[Release]:
    return (Release(records) for records in sorted(images.glob(f"{USES}/*")) if records.is_dir())
