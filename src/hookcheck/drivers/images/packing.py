"""Carries the cache's images to another machine as one file.

A CI service's own cache would lose what a layer is made of: shifted owners, extended attributes and whiteouts.
"""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from hookcheck.drivers.images.cache import Cache, entries
from hookcheck.drivers.images.uses import USES
from hookcheck.drivers.locks import locked
from hookcheck.drivers.process import execute, last_lines, system_env
from hookcheck.model.errors import UsageError
from hookcheck.model.node import Completed

_OWN_IMAGE = "rootfs-"  # A team's own system may be private, and whoever can open a pull request can read a CI cache.
_LABEL = "hookcheck-images-"
_END = ".packed"  # The last member. tar does not notice an archive that ends between two members.
_FAITHFUL = ("--numeric-owner", "--xattrs", "--xattrs-include=*", "--xattrs-exclude=security.selinux")
_SAVE_AGAIN = "Delete it. A run builds the images that it lacks, and `hookcheck cache save` packs them again."


def images_in(directory: Path) -> list[str]:
    """The names of the complete images that may be carried."""
    return sorted(name for name in entries(directory) if not name.startswith(_OWN_IMAGE))


def key_of(images: Sequence[str]) -> str:
    """An image is named after its recipe, so this changes exactly when one comes, goes or is made differently."""
    return hashlib.sha256("\n".join(images).encode()).hexdigest()[:16]


def saved_key(cache: Cache, archive: Path) -> str | None:
    """None if `archive` is not one that `pack` wrote."""
    if not archive.is_file():
        return None
    label = _tar(cache, "--test-label", "--file", archive).stdout.decode(errors="replace").strip()
    return label.removeprefix(_LABEL) if label.startswith(_LABEL) else None


def pack(cache: Cache, images: Sequence[str], archive: Path) -> None:
    """Writes `archive` whole or not at all. It is not compressed, as CI services do that."""
    if archive.exists() and not archive.is_file():
        raise UsageError(f"{archive} is not a regular file.", "Name a file.")
    draft = archive.with_name(f".hookcheck-{os.urandom(6).hex()}.tmp")
    options = ("--create", "--format=posix", "--sparse", f"--label={_LABEL}{key_of(images)}", *_FAITHFUL)
    home = cache.directory("images")
    (home / USES).mkdir(exist_ok=True)
    (home / _END).touch()
    try:
        done = _tar(cache, *options, "--file", draft, "--directory", home, *images, USES, _END)
        if done.code:
            remedy = "Name a file in a writable directory with room for it, and let runs end first."
            raise UsageError(f"Cannot write {archive}:\n{_complaint(done)}", remedy)
        draft.replace(archive)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def unpack(cache: Cache, archive: Path) -> list[str]:
    """Adds the images that the cache lacks, and names them. A damaged archive adds none."""
    if not archive.is_file():
        raise UsageError(f"{archive} is not a file.", "Name one that `hookcheck cache save` wrote.")
    if not (key := saved_key(cache, archive)):
        raise UsageError(f"{archive} was not written by `hookcheck cache save`.", _SAVE_AGAIN)
    home = cache.directory("images")
    partial = home / ".restored.partial"  # Named as an unfinished build is, so that `clean` finds it after a kill.
    with locked(partial.with_suffix(".lock"), create=True):
        cache.discard(partial)
        try:
            partial.mkdir()
            done = _tar(cache, "--extract", "--same-permissions", *_FAITHFUL, "--file", archive, "--directory", partial)
            # tar only warns of an attribute that it could not set, and the layer would then show deleted files.
            if done.code or b"Cannot" in done.stderr:
                raise UsageError(f"Cannot unpack {archive}:\n{_complaint(done)}", _SAVE_AGAIN)
            images = images_in(partial)
            if key_of(images) != key or not (partial / _END).exists():
                raise UsageError(f"{archive} is cut short or was changed.", _SAVE_AGAIN)
            added = [name for name in images if not (home / name).exists()]
            if added:
                os.sync()  # Or a power cut could keep a name and lose the content.
            with locked(home, shared=True):  # A clean-up sees an image only together with the records of its use.
                _add_records(partial, home)
                for name in added:
                    (partial / name).rename(home / name)
            return added
        finally:
            cache.discard(partial)


def _add_records(unpacked: Path, home: Path) -> None:
    """Without them, `hookcheck clean --images` would remove the images of each bundle that this job leaves out."""
    for record in sorted(unpacked.glob(f"{USES}/*/*")):
        if not (target := home / record.relative_to(unpacked)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            record.rename(target)


def _tar(cache: Cache, *arguments: str | Path) -> Completed:
    return execute([*cache.as_owner, "tar", "--force-local", *arguments], timeout=1800, env=system_env())


def _complaint(done: Completed) -> str:
    return last_lines(done.stderr) or "tar did not finish."
