"""Whether a file is executable in a checkout on Linux."""

import re
from contextlib import suppress
from pathlib import Path

from hookcheck.syntax.files import Files, repository_of
from hookcheck.syntax.reads import Reads

_NO_MODES = re.compile(r"^\s*filemode\s*=\s*false", re.IGNORECASE | re.MULTILINE)


def is_executable(path: Path, files: Files) -> bool:
    """Where git has found that the file system keeps no modes, its index has them."""
    files.rely_on(Reads(executables={path}))
    root = repository_of(path.parent)
    with suppress(OSError):
        if root and _NO_MODES.search((root / ".git" / "config").read_text(encoding="utf-8", errors="replace")):
            entry = _index_entry(path, root)
            if entry.startswith(b"100"):
                return entry.startswith(b"100755")
    return files.is_executable(path)


def _index_entry(path: Path, root: Path) -> bytes:
    import subprocess  # Most file systems keep modes.

    git = ["git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--stage", "--", str(path)]
    try:
        return subprocess.run(git, cwd=root, capture_output=True, timeout=30, check=True).stdout
    except subprocess.SubprocessError:
        return b""
