"""Examines each bundle once, in the cheapest way: from the cache, in a worker or here. All three give the same."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from hookcheck.lint.cache import ResultCache
from hookcheck.lint.examination import Examination, joined
from hookcheck.lint.identity.fingerprints import Fingerprints
from hookcheck.lint.identity.sealing import Sealer
from hookcheck.lint.judging import Judgement, analyser_for
from hookcheck.lint.options import LintOptions
from hookcheck.lint.workers import spread
from hookcheck.model.bundle import Bundle
from hookcheck.plugins import Plugins
from hookcheck.project import Project

if TYPE_CHECKING:
    from hookcheck.effects.analyser import Analyser
    from hookcheck.effects.focus import Focus
    from hookcheck.lint.baseline.operations import Operations

_DEFAULTS = LintOptions()


class Examiner:
    """`operations` are those of the baseline, if one is in use."""

    def __init__(
        self,
        project: Project,
        plugins: Plugins,
        options: LintOptions = _DEFAULTS,
        operations: "Operations | None" = None,
        focus: "Focus | None" = None,
    ) -> None:
        self._project, self._plugins, self._options = project, plugins, options
        self._operations, self._focus = operations, focus
        self._fingerprints = Fingerprints(project.files, project.root)
        self._done: dict[int, tuple[Bundle, Examination]] = {}  # By the bundle's id, which keeping it keeps unique.
        # Other linters are given the scripts that the analysis meets. Those hold secrets, and stay in this process.
        self._keeps_scripts = bool(options.linters)

    def focused(self, focus: "Focus") -> "Examiner":
        return Examiner(self._project, self._plugins, self._options, self._operations, focus)

    @cached_property
    def analyser(self) -> "Analyser":
        """It remembers its work, so whoever analyses these bundles does best to share it."""
        return analyser_for(self._project, self._plugins, self._focus)

    def examine(self, bundles: Sequence[Bundle]) -> Examination:
        loaded = Examination(tuple(problem for bundle in bundles for problem in bundle.problems))
        return joined([loaded, *self.each(bundles)], self._plugins.rules)

    def each(self, bundles: Sequence[Bundle]) -> list[Examination]:
        """Without the loaders' problems."""
        pending = []
        for bundle in (bundle for bundle in bundles if id(bundle) not in self._done):
            if cached := self._cache and self._cache.get(bundle):
                self._done[id(bundle)] = bundle, cached
            else:
                pending.append(bundle)
        results = spread(self._examine_anew, pending, 1 if self._keeps_scripts else self._options.jobs)
        self._done |= {id(bundle): (bundle, result) for bundle, result in zip(pending, results, strict=True)}
        examined = [self._done[id(bundle)][1] for bundle in bundles]
        for each in examined:
            self._project.files.rely_on(each.reads)
        return examined

    def unsealed(self, bundle: Bundle) -> Examination:
        """With the secrets and the causes of its problems left in."""
        found = Judgement(bundle, self._project, self._plugins, self.analyser)
        causes = self._sealer(bundle).causes(found.offences)
        examined = Examination(tuple(found.problems), frozenset(found.reached), tuple(found.failures), causes)
        return joined([examined], self._plugins.rules)

    @cached_property
    def _cache(self) -> ResultCache | None:
        if not self._options.cache or self._keeps_scripts:
            return None
        circumstances = self._focus, self._operations and self._operations.places
        return ResultCache.open(self._options.cache, self._project, self._plugins, circumstances)

    def _examine_anew(self, bundle: Bundle) -> Examination:
        sealer = self._sealer(bundle)
        with self._project.files.recording(is_apart=True) as recorded:
            found = Judgement(bundle, self._project, self._plugins, self.analyser)
            problems, causes = sealer.problems(found.problems, self._plugins.rules), sealer.causes(found.offences)
            is_storable = not (found.failures or sealer.leaves_a_secret(found.offences))
        reads = recorded.flattened()
        if sealer.searched_for_a_secret(reads, problems):
            is_storable = False
        if self._operations and any(problem.rule == "limit-exceeded" for problem in problems):
            is_storable = False  # What a baseline records of it rests on a search of the whole project.
        examined = Examination(problems, frozenset(found.reached), tuple(found.failures), causes, found.owners)
        examined = replace(examined, applied=frozenset(found.applied), reads=reads)
        if self._keeps_scripts:
            scripts = [script for activity in found.activities for script in activity.script_runs]
            return replace(examined, scripts={bundle.path: scripts})
        if self._cache and is_storable:
            self._cache.put(bundle, examined)
        return examined

    def _sealer(self, bundle: Bundle) -> Sealer:
        return Sealer(bundle, self._project, self._fingerprints, self._operations)
