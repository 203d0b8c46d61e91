"""The environments of a project: those that it declares, those of its command lines, and those that are left."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hookcheck.formats.helmsman.choice import SELECTING, environments
from hookcheck.formats.helmsman.command_lines.sources import command_lines
from hookcheck.formats.helmsman.command_lines.tree import Tree
from hookcheck.formats.helmsman.fragments import Fragment, completed, fragment_of, needs
from hookcheck.formats.helmsman.invocation import CommandLine, HelmsmanCommand, Origin, invocations_of, members_of
from hookcheck.formats.helmsman.naming import with_names
from hookcheck.formats.helmsman.recognition import is_dsf, is_fragment, is_spec
from hookcheck.project import Project

Placed = tuple[Path, HelmsmanCommand]  # With the path of its bundle.


class Survey:
    def __init__(self, top: Path, offered: Iterable[Path], project: Project) -> None:
        self._project, self._files, self._top = project, project.files, top
        tree = Tree(top, project.files)
        paths = list(dict.fromkeys([*tree.paths, *offered]))
        self._specs = [path for path in paths if is_spec(path, self._files)]
        self._dsfs = {path for path in paths if is_dsf(path, self._files)}
        shaped = [path for path in paths if path in self._dsfs or is_fragment(path, self._files)]
        self._fragments = {path: fragment_of(path, self._files) for path in shaped}
        lines, self.sources = command_lines(tree, dict.fromkeys([*shaped, *self._specs]))
        self._stale = [line.command for line in lines if not members_of(line.command, self._files)]
        lines = [line for line in lines if line.command not in self._stale]
        apart = [replace(line, command=each) for line in lines for each in line.command.in_parallel()]
        self._every_line = [line for line in apart if not self._is_mismatch(line)]
        self._lines = environments(self._every_line, self._files)

    def environments(self) -> dict[Path, list[HelmsmanCommand]]:
        placed = list(self._declared())
        declared = [members_of(command, self._files) for _, command in placed]
        whole = [line.command for line in self._lines if not self._is_only_a_part(line)]
        placed += [(each.home, each) for each in whole if members_of(each, self._files) not in declared]
        for spec in self._specs:
            if spec not in self._covered(placed):
                placed += [(spec, command) for command in invocations_of(spec, self._project)]
        placed += self._left_over(self._covered(placed))
        by_path: dict[Path, list[HelmsmanCommand]] = {}
        for path, command in placed:
            by_path.setdefault(path, []).append(self._with_all_lines(command))
        return {path: with_names(commands) for path, commands in by_path.items()}

    def _with_all_lines(self, command: HelmsmanCommand) -> HelmsmanCommand:
        """One line stands for the environment, but any of the others can fail too."""
        members = members_of(command, self._files)
        lines = [line for line in self._every_line if members_of(line.command, self._files) <= members]
        same = (line for line in lines if _inputs(line.command) == _inputs(command))
        return replace(
            command,
            sources=tuple(sorted(self.sources)),
            refusals=tuple(dict.fromkeys(problem for line in lines for problem in line.refusals)),
            jobs=tuple(dict.fromkeys(line.job for line in same if line.job)),
        )

    def _declared(self) -> Iterator[Placed]:
        for path in self._project.config.declared("helmsman"):
            for command in invocations_of(path, self._project) if path.is_relative_to(self._top) else ():
                parts = command.in_parallel()
                yield from ((each.home if parts[1:] else path, self._with_found_variables(each)) for each in parts)

    def _with_found_variables(self, command: HelmsmanCommand) -> HelmsmanCommand:
        """A table need not repeat what the command lines of the same files set."""
        alike = [
            line.command
            for line in self._lines
            if (line.command.files, line.command.spec) == (command.files, command.spec)
        ]
        alike = [each for each in alike if set(command.variables) <= set(each.variables)] or alike
        alike = [each for each in alike if command.values("e") == each.values("e")] or alike
        if not alike:
            return command
        variables = set.intersection(*(set(each.variables) for each in alike))
        directories = set.intersection(*(set(each.directories) for each in alike))
        return replace(
            command,
            variables=tuple((dict(sorted(variables)) | dict(command.variables)).items()),
            directories=tuple((dict(sorted(directories)) | dict(command.directories)).items()),
            provided=frozenset(name for each in alike for name in each.provided),
        )

    def _covered(self, placed: Sequence[Placed]) -> set[Path]:
        return {member for _, command in placed for member in members_of(command, self._files)}

    def _lacks_something(self, command: HelmsmanCommand) -> bool:
        merged = [self._fragments[path] for path in command.files if path in self._fragments]
        return not command.spec and any(
            kind != "declared" or not command.namespace_override for kind, _ in needs(merged)
        )

    def _is_mismatch(self, line: CommandLine) -> bool:
        """`-f base.yaml -f $ENV.yaml` also matches files that are no overlays."""
        last = self._fragments.get(line.command.files[-1]) if line.is_matched and line.command.files[1:] else None
        return bool(last and not (last.apps or last.has("declared")) and self._lacks_something(line.command))

    def _is_only_a_part(self, line: CommandLine) -> bool:
        """Its flags are known, but not all of its files."""
        may_have_more = _is_open(line) or (line.is_matched and not line.command.files[1:])
        return may_have_more and self._lacks_something(line.command)

    def _left_over(self, covered: set[Path]) -> Iterator[Placed]:
        usable = [
            each for each in self._fragments.values() if each.path in self._dsfs or not self._is_values(each.path)
        ]
        chains: dict[frozenset[Path], tuple[Fragment, list[Fragment]]] = {}
        for start in usable:
            merged = [] if start.path in covered else completed(start, usable)
            if merged and (start.path in self._dsfs or self._belongs(start, merged)):
                chains.setdefault(frozenset(each.path for each in merged), (start, merged))
        for members, (start, merged) in chains.items():
            if not (needs(merged) and any(members < other for other in chains)):
                is_taken = {each.path for each in merged if each.path in covered or not needs([each])}
                bases = (each.path for each in merged if each.apps - each.amends and each.path not in is_taken)
                yield next(bases, start.path), self._guessed([each.path for each in merged], covered)

    def _belongs(self, fragment: Fragment, merged: Sequence[Fragment]) -> bool:
        """Other tools have files with `apps` too, so one without a telling key must share an app with a DSF."""
        bases = [each for each in merged if each != fragment and each.path in self._dsfs]
        return any(not fragment.apps or fragment.apps & base.apps for base in bases)

    def _is_values(self, path: Path) -> bool:
        return any(os.path.relpath(path, dsf.parent) in self._files.glance(dsf) for dsf in self._dsfs if dsf != path)

    def _guessed(self, paths: list[Path], covered: set[Path]) -> HelmsmanCommand:
        """With the flags and variables of the command line that is most like it."""
        related = [line for line in self._lines if set(line.command.files) & set(paths)]
        is_unused = bool(covered.intersection(paths)) and not any(map(_is_open, related))
        origin = Origin.UNUSED if is_unused else Origin.GUESSED if paths[1:] else Origin.ALONE
        if not related:
            # A line whose only DSF is gone from this directory has most likely not followed it to its new name.
            stale = (each for each in self._stale if any(gone.parent == paths[0].parent for gone in each.missing))
            problems = tuple(dict.fromkeys(problem for each in stale for problem in each.problems))
            return HelmsmanCommand(self._project.cwd, tuple(paths), origin=origin, problems=problems)
        like = min((line.command for line in related), key=lambda each: len(set(each.files) ^ set(paths)))
        flags = tuple(flag for flag in like.flags if flag[0] not in SELECTING)
        lacks_files = like.lacks_files and not like.missing
        return replace(
            like, files=tuple(paths), flags=flags, origin=origin, lacks_files=lacks_files, problems=(), missing=()
        )


def _inputs(command: HelmsmanCommand) -> tuple[object, ...]:
    return command.files, command.spec, command.directory, command.values("e")


def _is_open(line: CommandLine) -> bool:
    return line.has_open_arguments or (line.command.lacks_files and not line.command.missing)
