"""Paths on the node."""

import posixpath

from hookcheck.model.holes import Hole, is_known, sole_hole


def is_temporary(path: str) -> bool:
    return path.startswith(("/tmp/", "/var/tmp/")) or Hole.SCRATCH.within(path)


def absolute(path: str, cwd: str) -> str:
    """As far as it can be told: a path that starts with a hole or `~` is left alone."""
    if not path:
        return path
    # In a scratch directory, `$name.pem` is a file of its own.
    is_scratch_file = Hole.SCRATCH.within(cwd) and "/" not in path and sole_hole(path) is None
    relative = (path[0] not in "".join(Hole) or is_scratch_file) and not path.startswith(("/", "~"))
    joined = f"{cwd}/{path}" if relative and cwd else path
    return posixpath.normpath(joined) if is_known(joined) or "/.." not in joined else joined
