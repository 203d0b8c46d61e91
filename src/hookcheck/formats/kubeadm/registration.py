"""Walks a plugins root as upstream's role `hooks_plugins_register` does."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.kubeadm.revisions import Revision
from hookcheck.syntax.files import Files

# The dot is not escaped and the end is not anchored, as upstream.
_NAME_TEST = re.compile(r"[^./][^/]*.ya?ml")
_STRICT_NAME_TEST = re.compile(r"[^./][^/]*\.ya?ml\Z")


@dataclass(frozen=True, slots=True)
class PluginFile:
    """A file or a link below the root."""

    path: Path
    parts: tuple[str, ...]  # From the root.
    is_skipped_link: bool
    passes_name_test: bool

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    @property
    def stage(self) -> str:
        """The name of the directory in the place of the hook."""
        return self.parts[1] if len(self.parts) > 2 else ""

    @property
    def is_hidden(self) -> bool:
        return any(part.startswith(".") for part in self.parts[:3])

    @property
    def is_registered(self) -> bool:
        return self.passes_name_test and not self.is_hidden and not self.is_skipped_link

    @property
    def is_accident(self) -> bool:
        """Whether it only passes because the name test is loose."""
        return self.passes_name_test and not _STRICT_NAME_TEST.match("/".join(self.parts[2:]))

    def directory(self, depth: int) -> Path:
        """Its plugin for 1, and its hook directory for 2."""
        return self.path.parents[len(self.parts) - depth - 1]


def entries_below(root: Path, revision: Revision, files: Files) -> list[PluginFile]:
    """In the order in which the files of one hook run: by file name, then by plugin."""
    test = _STRICT_NAME_TEST if revision is Revision.FIND else _NAME_TEST

    def walk(directory: Path, above: tuple[str, ...], visited: frozenset[str]) -> Iterator[PluginFile]:
        for path in files.children(directory):
            parts, real = (*above, path.name), os.path.realpath(path)
            is_skipped_link = path.is_symlink() and revision is not Revision.FIND
            if is_skipped_link or not files.is_dir(path):
                yield PluginFile(path, parts, is_skipped_link, bool(test.match("/".join(parts[2:]))))
            elif real not in visited and path.name != ".git":
                yield from walk(path, parts, visited | {real})

    return sorted(walk(root, (), frozenset()), key=lambda entry: (entry.parts[-1], entry.parts[0], entry.name))
