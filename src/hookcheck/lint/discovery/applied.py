"""Which files the hooks of some bundles apply. A fallback format is not offered those."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from hookcheck.effects.analyser import Analyser
from hookcheck.lint.examination import analyser_for
from hookcheck.lint.partial.users import Users
from hookcheck.model.bundle import Bundle, Hook, Manifest
from hookcheck.model.errors import PluginError
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.syntax.files import repository_of


class Applied:
    def __init__(self, project: Project, plugins: Plugins) -> None:
        self._project, self._plugins = project, plugins
        self.analyser: Analyser | None = None  # If one was needed. The lint that follows need not do its work again.

    def among(self, paths: Collection[Path], bundles: Sequence[Bundle]) -> set[Path]:
        """Only analysis can tell: a file that is named in a way that lint cannot follow must not go unchecked."""
        codes = (hook.code for bundle in bundles for hook in bundle.hooks)
        handed = {code.text.span().path for code in codes if isinstance(code, Manifest) and code.text}
        unsettled = {path.resolve() for path in paths} - {path.resolve() for path in handed}
        if unsettled and any(bundle.hooks for bundle in bundles):
            root = repository_of(self._project.cwd) or self._project.config.directory
            users = Users(root, self._project.files).among(bundles, unsettled)
            for hook in (hook for bundle in users for hook in bundle.hooks if not isinstance(hook.code, Manifest)):
                unsettled -= {path.resolve() for path in set(self._reached_by(hook))}
                if not unsettled:
                    break
        return {path for path in paths if path.resolve() not in unsettled}

    def _reached_by(self, hook: Hook) -> Iterator[Path]:
        self.analyser = self.analyser or analyser_for(self._project, self._plugins)
        with suppress(PluginError), blaming("the analysis"):  # The lint that follows reports it.
            analysis = self.analyser.analyse(hook)
            yield from (span.path for span in analysis.reached)
            yield from (effect.span.path for effect in analysis.effects)
