"""The rest of the project, for a lint of a part of it. Other bundles may use the same files in other ways."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from hookcheck.hookspecs import traits_of
from hookcheck.lint.discovery.search import Discovery, discover
from hookcheck.lint.examination import Examination
from hookcheck.lint.examiner import Examiner
from hookcheck.lint.partial.users import Users
from hookcheck.loading.roles import enclosing_role
from hookcheck.model.bundle import Bundle, Playbook
from hookcheck.model.source import Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project, may_be_project
from hookcheck.syntax.files import YAML_SUFFIXES

_TEMPLATED_IMPORT = re.compile(r"import_playbook\W.*\{\{")


class Surroundings:
    def __init__(self, project: Project, plugins: Plugins, examiner: Examiner) -> None:
        self._project, self._plugins, self._examiner = project, plugins, examiner
        self.root = project.root
        self._users = Users(self.root, project.files)
        self._examined: dict[frozenset[int], Examination] = {}  # By the ids of the bundles.

    def examination(self, places: Collection[Path]) -> Examination:
        """Of every bundle that may use any of these files and directories."""
        bundles = self._users.among(self._discovery.bundles, places)
        if (key := frozenset(map(id, bundles))) not in self._examined:
            self._examined[key] = self._examiner.examine(bundles)
        return self._examined[key]

    def shared(self, named: Sequence[Path], bundles: Sequence[Bundle]) -> list[Path]:
        """Those of the named files and roles that another bundle may use."""
        if not bundles or not may_be_project(self.root):
            return []
        return [path for path in named if path.is_relative_to(self.root) and self._may_be_shared(path, bundles)]

    def added_to(self, examined: Examination, places: Collection[Path], *, is_only_use: bool = False) -> Examination:
        """With what a lint of everything finds in these files and directories.

        `is_only_use` says that no other places will be asked about, so the analysis can keep to these.
        """
        if not places:
            return examined
        if is_only_use and (focus := self._users.focus_on(places)):
            bundles = self._users.among(self._discovery.bundles, places)
            whole = self._examiner.focused(focus).examine(bundles)
        else:
            whole = self.examination(places)
        real = {Path(os.path.realpath(place)) for place in places}

        @cache
        def is_within(path: Path) -> bool:
            target = Path(os.path.realpath(path))
            return not real.isdisjoint((target, *target.parents))

        def is_there(span: Span) -> bool:
            return is_within(span.path)

        causes = {failure.cause for failure in examined.failures}
        return replace(
            examined,
            problems=(*examined.problems, *(problem for problem in whole.problems if is_there(problem.span))),
            failures=(*examined.failures, *(failure for failure in whole.failures if failure.cause not in causes)),
            causes=examined.causes.overlaid(whole.causes, is_there),
        )

    def _may_be_shared(self, path: Path, bundles: Sequence[Bundle]) -> bool:
        files = self._project.files
        holders = [bundle for bundle in bundles if path.is_relative_to(bundle.path)]
        if any(traits_of(bundle).is_self_contained for bundle in holders):
            return False
        if files.is_dir(path):
            return enclosing_role(path / "tasks", files) is not None
        if any(hook.code == Playbook(path) for bundle in holders for hook in bundle.hooks):
            return self._imports_by_template or bool(files.holding(path.name, self.root, YAML_SUFFIXES))
        return True

    @cached_property
    def _discovery(self) -> Discovery:
        return discover([self.root], self._project, self._plugins, self._examiner)

    @cached_property
    def _imports_by_template(self) -> bool:
        files = self._project.files
        importers = files.holding("import_playbook", self.root, YAML_SUFFIXES)
        return any(_TEMPLATED_IMPORT.search(files.glance(path)) for path in importers)
