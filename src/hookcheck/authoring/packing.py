"""Packs a bundle that has passed lint, and makes sure that the archive is as good as the directory."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hookcheck.hookspecs import traits_of
from hookcheck.lint import check, discover
from hookcheck.lint.partial.changes.git import Repository
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import UsageError
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.gaps import is_gap
from hookcheck.model.package import PackedBundle, PackRequest, UnpackableError
from hookcheck.model.report import Report
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from hookcheck.syntax.creating import all_or_nothing
from hookcheck.syntax.files import Files, leaves_repository, normal, repository_of


def bundle_at(directory: Path, bundles: Sequence[Bundle], project: Project) -> Bundle:
    packable = {bundle.path: bundle for bundle in bundles if traits_of(bundle).pack and bundle.path.is_dir()}
    if directory in packable:
        return packable[directory]
    others = ", ".join(map(project.display, packable))
    remedy = f"Name one of these: {others}." if others else "Name the directory that has the module's metadata.yaml."
    raise UsageError(f"{project.display(directory)} is not the directory of a day-2 module.", remedy)


def request_for(
    bundle: Bundle, output: Path, baseline: Path | None, project: Project, warn: Callable[[str], None]
) -> PackRequest:
    own_files = [normal(path) for path in (project.config.file, baseline) if path]
    values_files = [path for case in project.config.cases for path in case.sources]
    directory = bundle.path.resolve()
    try:
        ignored = Repository(top).ignored(directory) if (top := repository_of(directory)) else []
    except UsageError:
        warn("Files that git ignores are packed too, as `git ls-files` does not work here.")
        ignored = []
    return PackRequest(output, own_files, values_files, ignored)


def packed(bundle: Bundle, report: Report, request: PackRequest, project: Project, plugins: Plugins) -> PackedBundle:
    pack = traits_of(bundle).pack
    assert pack
    package = pack(bundle, project, request)
    if lost := _only_in_archive(package, bundle, report, project, plugins):
        left_out = ", ".join(map(project.display, package.left_out))
        remedy = f"Move or rename what the module needs. These are left out: {left_out}" if left_out else ""
        cause = "The archive would have faults that its directory has not, so nothing was packed:"
        raise UnpackableError("\n  ".join([cause, *lost]), remedy)
    return package


def store(package: PackedBundle, path: Path, project: Project) -> bool:
    """False if the same archive is there already."""
    shown = project.display(path)
    if not os.path.lexists(path):
        if leaves_repository(path):
            raise UsageError(
                f"{shown} is not written, as a link takes it out of the repository.", "Name the real path."
            )
        with all_or_nothing() as creator:
            creator.file(path, package.content)
        return True
    if not _holds(path, package.content):
        remedy = "A published version must not change: raise `version`. Or remove that file, or give another --output."
        raise UsageError(f"{shown} exists already and is not this archive, so nothing was written.", remedy)
    return False


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _only_in_archive(
    package: PackedBundle, bundle: Bundle, report: Report, project: Project, plugins: Plugins
) -> list[str]:
    """Lints the very bytes. That shows a needed file that is left out, and an edit since the directory was linted."""
    with TemporaryDirectory(prefix="hookcheck-") as directory:
        archive = Path(directory, package.file_name)
        with all_or_nothing() as creator:
            creator.file(archive, package.content)
        alone = _project_of(archive, bundle, project)
        found = discover([archive], alone, plugins)
        again = check(found.bundles, alone, plugins, found.problems)
    if failures := (*found.failures, *again.failures):
        raise failures[0]
    if not found.bundles:
        return ["it is not recognised as a module"]

    known = {_identity(each, bundle) for each in (*report.findings, *(each.finding for each in report.waived))}
    return [
        f"{os.path.relpath(each.span.path, archive)}:{each.span.line}: [{each.rule}] {each.message}"
        for each in again.findings
        if (each.severity is not Severity.NOTE or is_gap(each)) and _identity(each, bundle, archive) not in known
    ]


def _identity(finding: Finding, bundle: Bundle, archive: Path | None = None) -> tuple[object, ...]:
    """The same in the directory and in its archive, where a link has become a copy."""
    path = finding.span.path
    if archive and path.is_relative_to(archive):
        path = bundle.path / path.relative_to(archive)
    return finding.rule, finding.severity, os.path.realpath(path), finding.span.line


def _project_of(archive: Path, bundle: Bundle, project: Project) -> Project:
    """It holds nothing else, as on a node. What the configuration says of the directory holds for the archive."""
    config = project.config
    cases = tuple(replace(case, path=archive) for case in config.cases_of(bundle.path))
    # Of several declarations, the last counts, and that must be the nearest.
    around = (each for each in config.declarations if bundle.path.is_relative_to(each.path))
    declared = tuple(replace(each, path=archive) for each in sorted(around, key=lambda each: each.path))
    config = replace(config, directory=archive.parent, file=None, cases=cases, declarations=declared, allowances=())
    return Project(archive.parent, config, Files([archive.parent]))
