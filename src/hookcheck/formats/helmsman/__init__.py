"""Helmsman's desired state files (DSFs), with the manifests, scripts and commands that their hooks name."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hookcheck.formats.helm.recognition import PROGRAM
from hookcheck.formats.helmsman.discovery import find
from hookcheck.formats.helmsman.invocation import DsfClaim
from hookcheck.formats.helmsman.settings import LOCAL, SETTINGS
from hookcheck.hookspecs import Claim, Format
from hookcheck.model.bundle import Bundle
from hookcheck.model.traits import BundleTable, CaseHints, Traits
from hookcheck.project import Project
from hookcheck.syntax.reads import Scan

if TYPE_CHECKING:
    from hookcheck.harness.platform import Platform
    from hookcheck.model.new_bundle import NewBundle


def load(claim: Claim, project: Project) -> Bundle:
    from hookcheck.formats.helmsman.bundle import for_lint  # Most trees have no DSF.

    invocation = claim.invocation if isinstance(claim, DsfClaim) else None
    return for_lint(claim.path, project, invocation, claim.variant)


def _template(name: str, project: Project, _: Sequence[Bundle]) -> "NewBundle":
    from hookcheck.formats.helmsman.template import new_dsf

    return new_dsf(name, project)


def _platform(bundle: Bundle, project: Project) -> "Platform":
    from hookcheck.formats.helmsman.platform import Helmsman  # Lint runs no platform.

    return Helmsman(bundle, project)


def _inputs(bundle: Bundle, project: Project) -> Iterator[Path | Scan]:
    """Lint also reads a DSF with the values of a case that names its directory, and with its command lines."""
    if isinstance(bundle.claim, DsfClaim):
        yield from bundle.claim.invocation.sources
        yield Scan(("",), "helmsman ", is_former=True)
    for case in project.config.cases:
        if case.path == bundle.path.parent:
            yield from (*case.sources, *LOCAL.of(case).values())


def _members(bundle: Bundle) -> tuple[Path, ...]:
    from hookcheck.formats.helmsman.releases import Deployment

    return bundle.details.invocation.files if isinstance(bundle.details, Deployment) else ()


def _has_ties(bundle: Bundle) -> bool:
    """An app without hooks is in no plan, yet its release is part of a tie."""
    from hookcheck.formats.helmsman.releases import Deployment

    releases = bundle.details.releases if isinstance(bundle.details, Deployment) else ()
    priorities = [each.priority for each in releases if each.enabled and each.targeted]
    return len(set(priorities)) < len(priorities)


def _case_hints(bundle: Bundle) -> CaseHints:
    from hookcheck.formats.helmsman.substitution import UnsetVariable

    unset = sorted({problem.variable for problem in bundle.problems if isinstance(problem, UnsetVariable)})
    charts = 'stand_in_charts = ["repository/chart"]  # A run has no network: an empty chart replaces each of these.'
    return CaseHints(tuple(unset), (charts,))


def _table(bundle: Bundle, project: Project) -> BundleTable | None:
    from hookcheck.formats.helmsman.tables import table_of

    return table_of(bundle, bundle.claim.invocation, project) if isinstance(bundle.claim, DsfClaim) else None


_TRAITS = Traits(
    converges=False, declares_releases=True, members=_members, has_ties=_has_ties, case_hints=_case_hints, table=_table
)
FORMAT = Format(
    "helmsman",
    find,
    load,
    40,
    _platform,
    SETTINGS,
    _inputs,
    traits=_TRAITS,
    programs=(PROGRAM,),
    template=_template,
    completer=f"{__name__}.completion",
)
