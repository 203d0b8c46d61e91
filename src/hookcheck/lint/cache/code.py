"""A digest of all the code that makes a result: ours, the plugins', the libraries and Python."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path
from weakref import WeakKeyDictionary

import hookcheck
from hookcheck.plugins import Plugins

# As with `py.typed`, a plugin makes a promise with this file: that it reads the project only through `Project.files`.
MARKER = "hookcheck.cacheable"
_EXAMPLES = ("failing", "passing", "fixed", "fixed-unsafe")
_NO_CODE = ("__pycache__", ".git")
_OURS_FOR_RUNS = ("run", "drivers", "harness")
_first_digests: WeakKeyDictionary[Plugins, bytes] = WeakKeyDictionary()


def code_digest(plugins: Plugins) -> bytes | None:
    """None if a plugin may read what no record shows, or has been edited while this process goes on with it."""
    others = plugins.other_analysers
    if not all(directory and (directory / MARKER).is_file() for directory in others):
        return None
    try:
        digest = _own_digest(plugins.built_in_rules) + b"".join(_tree_digest(each) for each in others if each)
    except OSError:
        return None
    return digest if _first_digests.setdefault(plugins, digest) == digest else None


@cache
def _own_digest(rules: Path) -> bytes:
    """A process goes on with the code that it has imported."""
    installed = [name for place in sys.path if os.path.isdir(place) for name in os.listdir(place)]  # noqa: PTH112, PTH208
    versions = sys.version, sorted(name for name in installed if name.endswith((".dist-info", ".egg-info")))
    ours = _tree_digest(Path(hookcheck.__file__).parent, _OURS_FOR_RUNS) + _tree_digest(rules)
    return blake2b(ascii(versions).encode() + ours).digest()


def _tree_digest(top: Path, left_out: tuple[str, ...] = ()) -> bytes:
    digest = blake2b()
    for path in _files_in(str(top), left_out):
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123 (a `Path` for each is slow)
            content = stream.read()
        digest.update(ascii((path, len(content))).encode() + content)
    return digest.digest()


def _files_in(directory: str, left_out: tuple[str, ...] = ()) -> Iterator[str]:
    entries = sorted(os.scandir(directory), key=lambda each: each.name)
    is_rule = any(entry.name == "README.md" for entry in entries)
    for entry in entries:
        if entry.is_file():
            yield entry.path
        elif entry.is_dir() and entry.name not in (*_NO_CODE, *left_out, *_EXAMPLES * is_rule):
            yield from _files_in(entry.path)
