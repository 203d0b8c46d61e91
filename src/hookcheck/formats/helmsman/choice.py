"""Of the many command lines of a project, those that are environments of their own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hookcheck.formats.helmsman.invocation import CommandLine, HelmsmanCommand
from hookcheck.syntax.files import Files, normal

SELECTING = frozenset({"target", "group", "exclude-target", "exclude-group"})
_SUBSTITUTING = ("subst-env-values", "subst-ssm-values", "no-env-subst", "no-ssm-subst")
_WITHOUT_BEARING = frozenset(
    {"apply", "dry-run", "destroy", "debug", "verbose", "no-banner", "no-color", "no-fancy", "kubeconfig"}
    | {"show-diff", "show-secrets", "diff-context", "detailed-exit-code"}
)


def environments(lines: Sequence[CommandLine], files: Files) -> list[CommandLine]:
    """A dry run, a `--destroy` or a `--target` of the same files is the same environment."""
    groups: dict[object, list[CommandLine]] = {}
    for line in lines:
        command = line.command
        env_files = [path for name in command.values("e") if files.is_file(path := normal(command.directory / name))]
        groups.setdefault((command.files, command.spec, *env_files, command.namespace_override), []).append(line)
    return [each for group in groups.values() for each in _of_the_same_files(group, files)]


def used_variables(command: HelmsmanCommand, files: Files) -> frozenset[tuple[str, str]]:
    """Those of the command line that its DSFs name."""
    names = {name for path in command.files for name in re.findall(r"\$\{?(\w+)", files.glance(path))}
    return frozenset((name, value) for name, value in command.variables if name in names)


def _of_the_same_files(group: list[CommandLine], files: Files) -> Iterable[CommandLine]:
    by_variables: dict[frozenset[tuple[str, str]], list[CommandLine]] = {}
    for line in group:
        by_variables.setdefault(used_variables(line.command, files), []).append(line)
    for variables, lines in by_variables.items():
        # A script by itself knows less than it does when it is followed from its caller.
        if not any(variables < other for other in by_variables):
            yield _as_one(lines, group)


def _as_one(lines: list[CommandLine], group: list[CommandLine]) -> CommandLine:
    def rank(line: CommandLine) -> tuple[object, ...]:
        command = line.command
        substituting = sum(map(command.has, _SUBSTITUTING))
        return command.has("destroy"), line.is_matched, command.has("dry-run"), -substituting, not command.declared

    best, *_ = lines = sorted(lines, key=rank)
    deploying = [line.command for line in lines if line.command.has("destroy") == best.command.has("destroy")]
    selections = {frozenset(flag for flag in command.flags if flag[0] in SELECTING) for command in deploying}
    dropped = _WITHOUT_BEARING | (SELECTING if len(selections) > 1 else frozenset())
    if best.command.has("apply") and (best.command.has("dry-run") or best.command.has("destroy")):
        dropped -= {"apply", "dry-run", "destroy"}  # Helmsman refuses the pair.
    commands = [line.command for line in reversed(lines)]
    command = replace(
        best.command,
        flags=tuple(flag for flag in best.command.flags if flag[0] not in dropped),
        variables=tuple(dict(pair for each in commands for pair in each.variables).items()),
        directories=tuple(dict(pair for each in commands for pair in each.directories).items()),
        provided=frozenset(name for line in group for name in line.command.provided),
        problems=tuple(dict.fromkeys(problem for each in commands for problem in each.problems)),
        missing=tuple(dict.fromkeys(path for each in commands for path in each.missing)),
    )
    return replace(best, command=command, has_open_arguments=any(line.has_open_arguments for line in group))
