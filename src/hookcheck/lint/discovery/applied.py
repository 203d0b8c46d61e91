"""Which files the hooks of some bundles apply. A fallback format is not offered those."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.lint.examination import analyser_for
from hookcheck.model import limits
from hookcheck.model.bundle import Bundle, Hook, Manifest
from hookcheck.model.errors import PluginError
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.decoding import decode
from hookcheck.syntax.files import YAML_SUFFIXES

if TYPE_CHECKING:
    from hookcheck.effects.analyser import Analyser

_SCRIPT_SUFFIXES = (".sh", ".bash", ".toml")
_OBJECT = re.compile(r"^apiVersion:", re.MULTILINE)
_HOPS = 3  # Of scripts and task files between a bundle and the file.


class Applied:
    def __init__(self, offered: Sequence[Path], project: Project, plugins: Plugins) -> None:
        self._offered, self._project, self._plugins = offered, project, plugins
        self.analyser: Analyser | None = None  # If one was needed. The lint that follows need not do its work again.

    def among(self, paths: Collection[Path], bundles: Sequence[Bundle]) -> set[Path]:
        """Only analysis can tell: a file that is named in a way that lint cannot follow must not go unchecked."""
        codes = (hook.code for bundle in bundles for hook in bundle.hooks)
        handed = {code.text.span().path for code in codes if isinstance(code, Manifest) and code.text}
        unsettled = {path.resolve() for path in paths} - {path.resolve() for path in handed}
        for hook in self._suspects(unsettled, bundles) if unsettled else ():
            unsettled -= {path.resolve() for path in set(self._reached_by(hook))}
            if not unsettled:
                break
        return {path for path in paths if path.resolve() not in unsettled}

    def _suspects(self, paths: Collection[Path], bundles: Sequence[Bundle]) -> list[Hook]:
        """The hooks that may name one of the files. To miss one costs a needless bundle, and loses no finding."""
        hooks = {
            id(bundle): [hook for hook in bundle.hooks if not isinstance(hook.code, Manifest)] for bundle in bundles
        }
        if not any(hooks.values()):
            return []
        homes = {bundle.path for bundle in bundles if hooks[id(bundle)]}
        found: set[Path] = set()
        news = self._naming(paths) | self._applying({path.parent for path in paths})
        for _ in range(_HOPS):
            found |= news
            news = self._naming([path for path in news if homes.isdisjoint((path, *path.parents))]) - found
        near = {place for path in found for place in (path, *path.parents)}
        return [hook for bundle in bundles if bundle.path in near for hook in hooks[id(bundle)]]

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

    def _reached_by(self, hook: Hook) -> Iterator[Path]:
        self.analyser = self.analyser or analyser_for(self._project, self._plugins)
        with suppress(PluginError), blaming("the analysis"):  # The lint that follows reports it.
            analysis = self.analyser.analyse(hook)
            yield from (span.path for span in analysis.reached)
            yield from (effect.span.path for effect in analysis.effects)
