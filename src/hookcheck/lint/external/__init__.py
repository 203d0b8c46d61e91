"""Runs other linters on the files of the bundles, and reads their findings as ours."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookcheck.effects.scripts import ScriptRun
from hookcheck.lint.examination import Examination
from hookcheck.lint.external import ansible_lint, shellcheck, yamllint
from hookcheck.lint.external.targets import FileKind, targets_of
from hookcheck.lint.external.tool import Harvest, Tool
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import LinterError, UsageError, nearest
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.rule import Page, Rule
from hookcheck.model.source import Span
from hookcheck.project import Project
from hookcheck.syntax.files import repository_of


@dataclass(frozen=True, slots=True)
class ExternalResult:
    problems: tuple[Problem, ...] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)
    failures: tuple[LinterError, ...] = ()


@dataclass(frozen=True, slots=True)
class _Linter:
    kinds: frozenset[FileKind]
    check: Callable[[Tool, Mapping[Path, FileKind], Path, Harvest], None]


_LINTERS = {
    yamllint.NAME: _Linter(yamllint.KINDS, yamllint.check),
    ansible_lint.NAME: _Linter(ansible_lint.KINDS, ansible_lint.check),
}
NAMES = (*_LINTERS, shellcheck.NAME)
_NOT_CHECKED = Page(
    Severity.NOTE,
    "A linter that was asked for did not check this.",
    "Lint the source of an archive, or leave out a linter that has nothing to check.",
)


def validate(names: Sequence[str], programs: Collection[str] = ()) -> None:
    """`programs` are the other names that `--with` takes."""
    for name in names:
        if name not in NAMES:
            close = nearest(name, known := (*NAMES, *programs))
            remedy = f"Did you mean `{close}`?" if close else f"Choose from {', '.join(known)}."
            raise UsageError(f"hookcheck cannot run a linter called `{name}`.", remedy)


def run(
    names: Sequence[str],
    bundles: Sequence[Bundle],
    project: Project,
    *,
    partial: bool = False,
    ours: Examination | None = None,
) -> ExternalResult:
    """With `partial`, the bundles are only some of those asked for, and may well all be excluded.

    ShellCheck gets the scripts that `ours` has met.
    """
    validate(names)
    problems: list[Problem] = []
    rules: dict[str, Rule] = {}
    failures = []
    for name in dict.fromkeys(names):
        harvest = Harvest()
        try:
            if name == shellcheck.NAME:
                _run_shellcheck(Tool.find(name), bundles, project, harvest, ours or Examination())
            else:
                _run_one(Tool.find(name), bundles, project, harvest, partial)
        except LinterError as error:
            failures.append(error)
        problems += harvest.problems
        rules |= harvest.rules
    return ExternalResult(tuple(_without_doubles(problems)), rules, tuple(failures))


def _run_shellcheck(
    tool: Tool, bundles: Sequence[Bundle], project: Project, harvest: Harvest, ours: Examination
) -> None:
    groups: dict[Path, list[ScriptRun]] = {}
    for bundle in bundles:
        groups.setdefault(_start_for(bundle, project), []).extend(ours.scripts.get(bundle.path, ()))
    for start, scripts in groups.items():
        shellcheck.check(tool, scripts, ours.problems, start, project.files, harvest)
    if bundles and not harvest.checked:
        message = f"{tool.name} was not run: no bundle has shell code"
        harvest.add(Problem(f"{tool.name}/not-checked", message, Span(bundles[0].path)), _NOT_CHECKED)


def _run_one(tool: Tool, bundles: Sequence[Bundle], project: Project, harvest: Harvest, partial: bool) -> None:
    def note(bundle: Bundle, message: str) -> None:
        harvest.add(Problem(f"{tool.name}/not-checked", message, Span(bundle.path)), _NOT_CHECKED)

    linter = _LINTERS[tool.name]
    groups: dict[Path, dict[Path, FileKind]] = {}
    for bundle in bundles:
        targets = {path: kind for path, kind in targets_of(bundle, project.files).items() if kind in linter.kinds}
        if not all(path.exists() for path in targets):
            note(bundle, f"{tool.name} cannot read the files inside an archive")
        elif targets:
            group = groups.setdefault(_start_for(bundle, project), {})
            group |= {path: kind for path, kind in targets.items() if group.get(path, FileKind.DATA) is FileKind.DATA}
    if not groups and bundles and not harvest.problems:
        note(bundles[0], f"{tool.name} was not run: no bundle has a file of the kind that it checks")
    for start, targets in groups.items():
        linter.check(tool, targets, start, harvest)
    if groups and not harvest.checked:
        cause = f"{tool.name} checked no file: its configuration excludes every file of these bundles"
        if not partial:
            raise LinterError(f"{cause}.", "Narrow what it excludes, or leave it out of --with.")
        note(bundles[0], cause)


def _start_for(bundle: Bundle, project: Project) -> Path:
    """Where the search for a linter's configuration starts. A bundle of another project gets that project's."""
    if bundle.path.is_relative_to(repository_of(project.cwd) or project.cwd):
        return project.cwd
    directory = bundle.path if bundle.path.is_dir() else bundle.path.parent
    return repository_of(directory) or directory


def _without_doubles(problems: Sequence[Problem]) -> Iterator[Problem]:
    """ansible-lint runs yamllint too. yamllint's finding has the column, so it stays, as grave as the graver."""
    theirs = [problem for problem in problems if problem.rule.startswith(f"{ansible_lint.NAME}/")]
    errors = {_fault(problem) for problem in theirs if problem.severity is Severity.ERROR}
    seen = set()
    for problem in problems:
        if problem.rule.startswith(f"{yamllint.NAME}/"):
            seen.add(fault := _fault(problem))
            yield replace(problem, severity=Severity.ERROR) if fault in errors else problem
        elif problem.rule.startswith(f"{shellcheck.NAME}/"):
            yield problem
    yield from (problem for problem in dict.fromkeys(theirs) if _fault(problem) not in seen)


def _fault(problem: Problem) -> tuple[object, ...]:
    rule, span = problem.rule.partition("/")[2], problem.span
    if rule == "not-checked":
        return span.path, problem.rule
    if rule in ("syntax", "yaml[syntax]", "load-failure[yaml]", "load-failure[runtimeerror]"):
        return span.path, "syntax"  # Their parsers give up at different places.
    return span.path, span.line, rule.removeprefix("yaml[").removesuffix("]")
