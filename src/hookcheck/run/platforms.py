"""Makes the platform that calls a bundle's hooks."""

from hookcheck.harness.platform import Platform
from hookcheck.harness.third_party import ThirdParty
from hookcheck.hookspecs import Format
from hookcheck.model.bundle import Bundle, ShellScript
from hookcheck.model.settings import Case
from hookcheck.project import Project


def platform_for(bundle: Bundle, project: Project, case: Case | None = None) -> Platform:
    own = bundle.kind.platform if isinstance(bundle.kind, Format) else None
    platform = (own or ThirdParty)(bundle, project)
    if case:
        platform.adopt(case)
    return platform


def is_run(bundle: Bundle, project: Project, *, has_case: bool) -> bool:
    """False for a bundle that is only linted."""
    return platform_for(bundle, project).is_run(has_case=has_case)


def can_run(bundle: Bundle) -> bool:
    """Without a platform of its format's own, only shell hooks can."""
    has_platform = isinstance(bundle.kind, Format) and bundle.kind.platform is not None
    return has_platform or {type(hook.code) for hook in bundle.hooks} == {ShellScript}
