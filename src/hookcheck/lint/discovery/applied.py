"""Which files the hooks of some bundles apply. A fallback format is not offered those."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hookcheck.lint.examiner import Examiner
from hookcheck.model import limits
from hookcheck.model.bundle import Bundle, Manifest
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES

_SCRIPT_SUFFIXES = (".sh", ".bash", ".toml")
_OBJECT = re.compile(r"^apiVersion:", re.MULTILINE)
_HOPS = 3  # Of scripts and task files between a bundle and the file.


class Applied:
    def __init__(self, offered: Sequence[Path], project: Project, examiner: Examiner) -> None:
        self._offered, self._project, self._examiner = offered, project, examiner

    def among(self, paths: Collection[Path], bundles: Sequence[Bundle]) -> set[Path]:
        """Only analysis can tell: a file that is named in a way that lint cannot follow must not go unchecked."""
        codes = (hook.code for bundle in bundles for hook in bundle.hooks)
        handed = {code.text.span().path for code in codes if isinstance(code, Manifest) and code.text}
        unsettled = {path.resolve() for path in paths} - {path.resolve() for path in handed}
        suspects = self._suspects(unsettled, bundles) if unsettled else []
        used = {path for examined in self._examiner.each(suspects) for path in examined.applied}
        unsettled -= {path.resolve() for path in used}
        return {path for path in paths if path.resolve() not in unsettled}

    def _suspects(self, paths: Collection[Path], bundles: Sequence[Bundle]) -> list[Bundle]:
        """Those that may name one of the files. To miss one costs a needless bundle, and loses no finding."""
        bundles = [bundle for bundle in bundles if not all(isinstance(hook.code, Manifest) for hook in bundle.hooks)]
        if not bundles:
            return []
        homes = {bundle.path for bundle in bundles}
        found: set[Path] = set()
        news = self._naming(paths) | self._applying({path.parent for path in paths})
        for _ in range(_HOPS):
            found |= news
            news = self._naming([path for path in news if homes.isdisjoint((path, *path.parents))]) - found
        near = {place for path in found for place in (path, *path.parents)}
        return [bundle for bundle in bundles if bundle.path in near]

    def _naming(self, paths: Collection[Path]) -> set[Path]:
        names = {path.name for path in paths}
        return {path for path, text in self._code.items() if any(name in text for name in names)}

    def _applying(self, directories: Collection[Path]) -> set[Path]:
        """The files that hand on one of the directories, or its files by a pattern or a variable."""
        found: set[Path] = set()
        for name in {re.escape(directory.name) for directory in directories}:
            use = re.compile(rf"{name}/[*${{]"), re.compile(rf"-f(?:ilename)?\b.{{0,200}}\b{name}/?(?![\w./-])")
            found.update(path for path, text in self._code.items() if any(each.search(text) for each in use))
        return found

    @cached_property
    def _code(self) -> dict[Path, str]:
        """Without the manifests, which are most of a large tree."""
        texts, files = {}, self._project.files
        for path in self._offered:
            with suppress(ParseError):
                if path.name.endswith(_SCRIPT_SUFFIXES):
                    texts[path] = decode(files.head(path, limits.FILE_BYTES))
                elif path.name.endswith(YAML_SUFFIXES) and not _OBJECT.search(text := files.glance(path)):
                    texts[path] = text
        return texts
