"""The one way in which hookcheck writes a file for its user: whole, or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hookcheck.model.errors import UsageError
from hookcheck.syntax.files import leaves_repository, normal

_DESCRIPTORS = (Path("/dev"), Path("/dev/fd"))  # These lead to a regular file when the shell has redirected them.


def save(path: Path, text: str | bytes) -> None:
    """Writes UTF-8, making missing directories. A link is followed, and a file that is replaced keeps its mode."""
    content = text.encode(errors="backslashreplace") if isinstance(text, str) else text
    with _explaining(path):
        if _is_stream(path):
            with path.open("ab") as stream:
                stream.write(content)
            return
        target = _target(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with _draft(target.parent) as draft:
            with draft.open("wb") as stream:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)


def check_writable(path: Path) -> None:
    """Raises what `save` would, before any work is spent on the text. Leaves nothing behind."""
    with _explaining(path):
        if not _is_stream(path):
            with _draft(next(parent for parent in _target(path).parents if parent.exists())):
                pass


def rewrite(path: Path, old: bytes, new: bytes) -> None:
    """Replaces a file that still holds `old`, and keeps its mode, owner and attributes. Raises `OSError`."""
    from shutil import copystat  # Lint starts without it.

    check_rewritable(path)
    status = path.stat()
    with _draft(path.parent) as draft:
        with draft.open("wb") as stream:
            draft.chmod(0o600)
            stream.write(new)
            stream.flush()
            os.fsync(stream.fileno())
        if (draft.stat().st_uid, draft.stat().st_gid) != (status.st_uid, status.st_gid):
            try:
                os.chown(draft, status.st_uid, status.st_gid)
            except PermissionError:
                raise OSError(errno.EPERM, "its owner and group could not be kept") from None
        copystat(path, draft)
        os.utime(draft)
        if path.read_bytes() != old:
            raise OSError(errno.ESTALE, "it has changed since it was read")
        draft.replace(path)


def check_rewritable(path: Path) -> None:
    """Root too respects a file that nobody may write to."""
    if not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    if not os.access(path.parent, os.W_OK):
        raise OSError(errno.EACCES, "its directory is read-only")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/stderr, is written to and never replaced."""
    return path.exists() and not path.is_dir() and (not path.is_file() or path.parent in _DESCRIPTORS)


def _target(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    if target != normal(path) and leaves_repository(normal(path)):
        raise UsageError(f"{path} is not written, as a link takes it out of the repository.", "Name the real path.")
    if target.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return target


@contextmanager
def _draft(directory: Path) -> Iterator[Path]:
    draft = directory / f".hookcheck-{os.urandom(6).hex()}.tmp"
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{path} cannot be written: {error.strerror or error}."
        raise UsageError(cause, "Name a file in a directory that you can write to.") from None
