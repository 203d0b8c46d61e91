"""Offers the files under some paths to each format in turn."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookcheck.hookspecs import Claim, Format, Search
from hookcheck.lint.discovery.applied import Applied
from hookcheck.lint.discovery.scaffolding import Scaffolding
from hookcheck.lint.discovery.unsearched import encrypted, not_files, oversized
from hookcheck.lint.discovery.walk import Walk
from hookcheck.lint.examiner import Examiner
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Problem
from hookcheck.plugins import Plugins, blaming
from hookcheck.project import Project
from hookcheck.syntax.files import normal


@dataclass(frozen=True, slots=True)
class Discovery:
    bundles: tuple[Bundle, ...]
    failures: tuple[PluginError, ...]
    problems: tuple[Problem, ...] = ()  # With what could not be searched.
    files: tuple[Path, ...] = ()  # All that were met.
    scaffolding: Mapping[Path, Path] = field(default_factory=dict)  # Of those that are tests, each one's directory.


def discover(paths: Sequence[Path], project: Project, plugins: Plugins, examiner: Examiner | None = None) -> Discovery:
    """It may have to examine some bundles. A lint with the same `examiner` does not do that again."""
    starts = [normal(project.cwd / path) for path in paths] or [project.cwd]
    named = frozenset(path for path in starts if not path.is_dir())
    walk = Walk([start for start in starts if start not in named], project.files)
    offered = sorted({*named, *walk.paths}, key=lambda file: file.parts)
    tests = Scaffolding([*starts, *(case.path for case in project.config.cases)], project.files)
    scaffolding = {path: directory for path in offered if (directory := tests.around(path))}
    applied = Applied(offered, project, examiner or Examiner(project, plugins))
    bundles, failures, unclaimed = _offer(offered, named, project, plugins, applied, scaffolding)
    # Some files are bundles only when they are asked for. A case asks as well as the command line does.
    if wanted := frozenset(case.path for case in project.config.cases).intersection(unclaimed) - named:
        more, further_failures, _ = _offer(sorted(wanted), wanted, project, plugins, applied)
        bundles += [bundle for bundle in more if bundle.path in wanted]
        failures += further_failures
        unclaimed = [path for path in unclaimed if all(bundle.path != path for bundle in more)]
    bundles = _without_included(bundles, project)
    bundles.sort(key=lambda bundle: (bundle.path, bundle.format))
    told = {problem.span.path for bundle in bundles for problem in bundle.problems}
    told |= {idle.span.path for bundle in bundles for idle in bundle.idle}  # A rule may say more of these.
    special = {each.span.path: each for each in not_files(offered, named, project.files) if each.span.path not in told}
    unclaimed = [path for path in unclaimed if path not in special]
    problems = (*walk.problems(unclaimed), *special.values(), *oversized(unclaimed, project.files))
    # A platform's bundle is checked wherever it is, so what could hide one is still said. Vault hides none.
    problems += tuple(encrypted((path for path in unclaimed if path not in scaffolding), project.files))
    scaffolding = {path: scaffolding[path] for path in unclaimed if path in scaffolding}
    return Discovery(tuple(bundles), tuple(failures), problems, tuple(offered), scaffolding)


def _offer(
    offered: list[Path],
    named: frozenset[Path],
    project: Project,
    plugins: Plugins,
    applied: Applied,
    tests: Collection[Path] = (),
) -> tuple[list[Bundle], list[PluginError], list[Path]]:
    """The bundles, the formats' failures, and the files that no format claimed."""
    bundles: list[Bundle] = []
    failures = []
    for kind in plugins.formats:
        # A platform runs its hooks whatever their directory is called.
        spares_tests = kind.traits.is_general or kind.is_fallback
        shown = [path for path in offered if path not in tests] if spares_tests else offered
        try:
            with blaming(f"format {kind.id}"):
                claims = _claims(kind, Search(project, tuple(shown), named), bundles, applied)
        except PluginError as error:
            failures.append(error)
            continue
        for claim in claims:
            try:
                with blaming(f"format {kind.id}, loading {project.display(claim.path)},"):
                    bundles.append(replace(kind.load(claim, project), kind=kind, claim=claim, variant=claim.variant))
            except PluginError as error:
                failures.append(error)
        if owned := {path.parts for claim in claims for path in claim.owns}:
            offered = [file for file in offered if not is_under(file.parts, owned)]
    return bundles, failures, offered


def _without_included(bundles: Sequence[Bundle], project: Project) -> list[Bundle]:
    """Two bundles that include each other both stay."""
    inner = {path for bundle in bundles for path in bundle.includes}
    included = {path for bundle in bundles if bundle.path not in inner for path in bundle.includes}
    return [bundle for bundle in bundles if bundle.path not in included or project.config.cases_of(bundle.path)]


def _claims(kind: Format, search: Search, earlier: Sequence[Bundle], applied: Applied) -> list[Claim]:
    claims = list(kind.find(search))
    if kind.is_fallback and (taken := applied.among({path for claim in claims for path in claim.owns}, earlier)):
        return list(kind.find(replace(search, files=tuple(path for path in search.files if path not in taken))))
    return claims


def is_under(parts: tuple[str, ...], owned: set[tuple[str, ...]]) -> bool:
    return any(parts[:length] in owned for length in range(len(parts), 0, -1))
