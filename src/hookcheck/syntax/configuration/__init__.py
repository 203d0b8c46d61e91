"""Judges the configuration files of a node by their syntax. The text may be a real file's, or have holes."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hookcheck.syntax.configuration.fault import FileFault

_UNIT_TYPES = "service|socket|timer|mount|automount|swap|path|slice|target"
_UNITS = r".*/systemd/(?:system|user)/"
_SYNTAXES = {
    "unit": rf"{_UNITS}(?:[^/]+\.(?:{_UNIT_TYPES})|(?:[^/]+\.)?(?:{_UNIT_TYPES})\.d/[^/]+\.conf)",
    "sysctl": r".*/sysctl\.d/[^/]+\.conf|.*/etc/sysctl\.conf",
    "modules": r".*/modules-load\.d/[^/]+\.conf",
    "modprobe": r".*/modprobe\.d/[^/]+\.conf",
    "limits": r".*/security/(?:limits|limits\.d/[^/]+)\.conf",
    "json": r".*\.(?:json|conflist)|.*/cni/net\.d/[^/]+\.conf",
    "yaml": r".*\.ya?ml",
    "toml": r".*\.toml|.*/crio/crio\.conf(?:\.d/[^/]+)?|.*/containers/(?:registries|storage|containers)\.conf",
}
_BY_PATH = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SYNTAXES.items()))
# Sources for another template engine, JSON that allows comments, and logs.
_NOT_PLAIN = re.compile(r"/templates/|/\.vscode/|/[tj]sconfig[^/]*$|^/var/log/")
# Their readers are known to refuse comments. Others may take them.
_STRICT_JSON = re.compile(r"/\.?(?:docker|cni|containerd|containers|crio|kubernetes|kubelet)/")


def syntax_of(path: str) -> str | None:
    """The syntax that a file's place on the node calls for, if it is one that can be judged."""
    match = _BY_PATH.fullmatch(path)
    return match.lastgroup if match and not _NOT_PLAIN.search(path) else None


def file_faults(path: str, text: str, *, is_whole: bool = True) -> Iterator[FileFault]:
    """What is wrong with `text` as the file at `path`, or else as some lines of it, whatever its holes stand for."""
    from hookcheck.syntax.configuration import data, kernel, units

    match syntax_of(path):
        case "unit":
            yield from units.faults(path, text, is_whole)
        case "json" | "yaml" | "toml" as syntax:
            for fault in data.faults(syntax, text) if is_whole else data.faults_in_part(syntax, text):
                is_comment = syntax == "json" and text.startswith(("//", "/*"), fault.offset)
                yield replace(fault, is_fatal=False) if is_comment and not _STRICT_JSON.search(path) else fault
        case str(syntax):
            yield from kernel.faults(syntax, text)
