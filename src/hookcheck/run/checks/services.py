"""What the built-in checks use of the suite that they are in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from hookcheck.harness.platform import Platform
from hookcheck.lint import Linter
from hookcheck.model.bundle import Bundle
from hookcheck.model.settings import Case
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.run.cluster.lease import Clusters
from hookcheck.run.platforms import platform_for
from hookcheck.run.revisions.history import History


@dataclass(frozen=True)
class Services:
    project: Project
    plugins: Plugins
    linter: Linter
    throwaway: bool = True  # False on a real machine.
    clusters: Callable[[], Clusters | None] = lambda: None  # None unless the run has a cluster anyway.
    upgrade_from: str | None = None  # A git revision.
    programs: Mapping[str, Path] = field(default_factory=dict, compare=False)  # Those that `--with` allows.

    @cached_property
    def history(self) -> History:
        return History(self.project, self.plugins)

    def platform(self, bundle: Bundle, case: Case) -> Platform:
        return platform_for(bundle, self.project, case)
