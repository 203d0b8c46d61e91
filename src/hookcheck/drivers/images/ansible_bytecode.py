"""Installed beside Ansible in a node, where it lets a task use the bytecode that the image already has.

Ansible sends each task a zip of sources, and Python compiles them all anew, which takes longer than most tasks do.
"""

import _imp
import zipimport
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType

_SITE = __file__.rpartition("/")[0]


class _ReadOnlyLoader(SourceFileLoader):
    def set_data(self, *arguments: object, **options: object) -> None:
        """Bytecode that is missing is not written, as that would change the node."""


def install() -> None:
    if compile_source := vars(zipimport).get("_compile_source"):
        vars(zipimport)["_compile_source"] = partial(_code_of, compile_source)


def _code_of(compile_source: Callable[..., CodeType], path: str, source: bytes, *more: object) -> CodeType:
    """The installed file's code if the two are equal byte for byte, as a bundle may bring its own."""
    _, in_payload, name = path.partition("_payload.zip/ansible/")
    installed = _ReadOnlyLoader(name, f"{_SITE}/ansible/{name}")
    try:
        code = installed.get_code(name) if in_payload and installed.get_data(installed.path) == source else None
    except OSError:
        code = None
    if code is None:
        return compile_source(path, source, *more)
    # zipimport takes `__file__` from the code.
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined, unused-ignore]
    return code
