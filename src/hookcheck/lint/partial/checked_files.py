"""The files that a lint has looked at."""

from collections.abc import Sequence
from pathlib import Path

from hookcheck.hookspecs import Claim, Format
from hookcheck.lint.discovery.scaffolding import Scaffolding
from hookcheck.lint.discovery.search import is_under
from hookcheck.lint.examination import Examination
from hookcheck.lint.policy.suppressions import CUT_SHORT
from hookcheck.model.bundle import Bundle
from hookcheck.syntax.files import Files


class CheckedFiles:
    def __init__(self, bundles: Sequence[Bundle], examined: Examination, files: Files, is_whole: bool) -> None:
        self._files, self._is_whole = files, is_whole
        self._homes = {path.parts for bundle in bundles for path in _homes(bundle)}
        self._cut_short = {problem.span.path for problem in examined.problems if problem.rule in CUT_SHORT}
        self._has_failed = bool(examined.failures)
        spans = (
            *examined.reached,
            *(problem.span for problem in examined.problems),
            *(hook.span for bundle in bundles for hook in bundle.hooks),
        )
        self.files = {span.path for span in spans} | set(filter(self.is_in_a_bundle, files.already_read()))

        # Discovery reads a role's tests too, and then passes them over.
        tests = Scaffolding((bundle.path for bundle in bundles), files)
        self.files -= {path for path in self.files - {span.path for span in spans} if tests.around(path)}

    def has_judged(self, rule: str, path: Path) -> bool:
        """Whether a fault of this file that was not found is gone. Outside its bundles, others may reach it."""
        if self._has_failed or (rule not in CUT_SHORT and not self._cut_short.isdisjoint((path, *path.parents))):
            return False
        if not (self._files.is_file(path) or self._files.is_dir(path)):
            return self._is_whole or self.is_in_a_bundle(path)
        is_read = path in self.files or (self._files.is_dir(path) and self.is_in_a_bundle(path))
        return is_read and (self._is_whole or self.is_in_a_bundle(path))

    def is_in_a_bundle(self, path: Path) -> bool:
        return is_under(path.parts, self._homes)


def _homes(bundle: Bundle) -> tuple[Path, ...]:
    """The directory of a fallback format's bundle may hold other bundles."""
    if isinstance(bundle.kind, Format) and bundle.kind.is_fallback and isinstance(bundle.claim, Claim):
        return bundle.claim.owns
    return (bundle.path,)
