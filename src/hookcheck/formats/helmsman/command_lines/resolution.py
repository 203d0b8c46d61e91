"""Turns a call of Helmsman, which may have holes, into the command lines that it stands for in this tree."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from hookcheck.formats.helmsman.command_lines.state import Call
from hookcheck.formats.helmsman.command_lines.tree import TOP, Tree, joined
from hookcheck.formats.helmsman.flags import parsed_flags, refusals
from hookcheck.formats.helmsman.invocation import CommandLine, HelmsmanCommand, Origin
from hookcheck.model import limits
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import hole_extents, is_known, replaced, sole_hole
from hookcheck.syntax.files import Files

# They describe the deployer's machine, and would break a node's own.
_OF_THE_MACHINE = re.compile(r"PATH|HOME|SHELL|TMPDIR|KUBECONFIG|(HELM|XDG|LD)_\w+|\w+_(PROXY|proxy)")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_SAMPLE = re.compile(r"example|sample|template|\bdist\b")
_MOST_HOLES = 4  # In one path. Matching more could take very long.


@dataclass(frozen=True, slots=True)
class Resolver:
    tree: Tree
    dsfs: Collection[Path]  # With fragments and spec files.
    handled: Collection[str]

    def command_lines(self, call: Call) -> Iterator[CommandLine]:
        written = [value for name, value in parsed_flags(call.arguments) if name in ("f", "spec")]
        env_files = [value for name, value in parsed_flags(call.arguments) if name == "e" and not is_known(value)]
        placings = [self._placed(call, written, env_files, cwd) for cwd in self._working_directories(call)]
        for cwd, bound in max(placings, key=lambda each: self._found(written, *each[0]), default=[]):
            if line := self._command_line(call, cwd, bound):
                yield line

    def _working_directories(self, call: Call) -> list[str]:
        """A CI job may have checked the project out under another name, and a script may be run from anywhere."""
        source = call.span.path
        likely = [joined(start, rest or ".") for start, rest in self.tree.starts(call.cwd, source)]
        existing = [each for each in likely if (real := self.tree.real(each)) and self.tree.files.is_dir(real)]
        if existing and is_known(call.cwd):
            return existing
        if not is_known(call.cwd.partition("/")[2]):  # As after `cd envs/$ENV`.
            return [*likely, *map(self.tree.portable, self.tree.above(source))]
        return [*existing, *map(self.tree.portable, self.tree.above(source))]

    def _placed(
        self, call: Call, written: list[str], env_files: list[str], cwd: str
    ) -> list[tuple[str, dict[str, str]]]:
        """The ways to fill the holes of the paths so that they name files."""
        ways: list[dict[str, str]] = [{}]
        for path in (*written, *env_files):
            among = replace(self, dsfs=self.tree.paths) if path in env_files else self
            further = (more for way in ways for more in list(among._ways(path, cwd, way, call.span.path)) or [way])
            ways = list(islice(further, limits.POSSIBLE_VALUES))
        return [(_filled(cwd, way), way) for way in ways]

    def _ways(self, written: str, cwd: str, way: dict[str, str], source: Path) -> Iterator[dict[str, str]]:
        written = _filled(written, way)
        if sole_hole(written):
            return
        path = joined(_filled(cwd, way), written)
        root = path.partition("/")[0]
        for start, rest in self.tree.starts(path, source):
            if found := list(self._matches(posixpath.normpath(f"{start}/{rest}"))):
                yield from (way | ({root: start} if root else {}) | each for each in found)
                return
        if root:  # As in `$ENV/helmsman.yaml`.
            yield from (way | each for each in self._matches(posixpath.normpath(f"{_filled(cwd, way)}/{written}")))

    def _matches(self, path: str) -> Iterator[dict[str, str]]:
        extents = hole_extents(path)
        if len(extents) > _MOST_HOLES:
            return
        ends = [0, *(end for _, end in extents)]
        literals = [path[start:end] for start, end in zip(ends, [*(s for s, _ in extents), len(path)], strict=True)]
        pattern = re.compile("([^/]+)".join(map(re.escape, literals)))
        for dsf in self.dsfs:
            if dsf.name.endswith(literals[-1].rpartition("/")[2]) and (
                match := pattern.fullmatch(self.tree.portable(dsf))
            ):
                if _SAMPLE.search(" ".join(match.groups())):
                    continue
                pairs = [(path[start:end], value) for (start, end), value in zip(extents, match.groups(), strict=True)]
                if len(set(pairs)) == len(dict(pairs)):
                    yield dict(pairs)

    def _found(self, written: list[str], cwd: str, bound: Mapping[str, str]) -> int:
        return sum(self._path(_filled(each, bound), cwd) in self.dsfs for each in written)

    def _path(self, written: str, cwd: str) -> Path | None:
        path = joined(cwd, written)
        if is_known(path) and not path.startswith(TOP):  # Where an image or a runner keeps the project.
            parts = path.split("/")
            tails = (self.tree.top.joinpath(*parts[start:]) for start in range(1, len(parts)))
            return next((each for each in tails if each in self.dsfs and written.startswith("/")), None)
        return self.tree.real(path)

    def _command_line(self, call: Call, cwd: str, bound: Mapping[str, str]) -> CommandLine | None:
        arguments = [_filled(each, bound) for each in call.arguments]
        flags, directory = list(parsed_flags(arguments)), self.tree.real(cwd)
        named = [(flag, value, self._path(value, cwd)) for flag, value in flags if flag in ("f", "spec")]
        paths = [path for _, _, path in named if path and self.tree.files.is_file(path)]
        is_matched = any(not value.startswith(TOP) for value in bound.values())
        if not directory or (paths and not any(path in self.dsfs for path in paths)):
            return None
        gone = [path for _, _, path in named if path and path not in paths and self._is_missed(path, call)]
        if not (paths or gone) or (is_matched and (gone or len(set(paths)) < len(paths))):
            return None
        problems = [self._missing(path, directory, call) for path in gone]
        kept = []
        for flag, value in flags:
            if flag == "e" and (path := self._path(value, cwd)):
                kept.append((flag, posixpath.relpath(joined(cwd, value), cwd)))
                if not (is_matched or self.tree.files.is_file(path)) and self._is_missed(path, call):
                    problems.append(replace(self._missing(path, directory, call), severity=Severity.WARNING))
            elif flag == "ns-override" or (flag not in ("f", "e", "spec") and is_known(flag + value)):
                kept.append((flag, value))
        spec = next((path for flag, _, path in named if flag == "spec" and path in paths), None)
        is_open = any(sole_hole(flag) and flag in arguments for flag, _ in flags)
        command = HelmsmanCommand(
            directory,
            tuple(dict.fromkeys(path for path in paths if path != spec)),
            spec,
            tuple(kept),
            declared=not is_open,
            origin=Origin.FOUND,
            lacks_files=len(paths) < len(named),
            problems=tuple(problems),
            missing=tuple(gone),
        )
        return CommandLine(self._with_variables(command, call, bound), is_matched, is_open)

    def _with_variables(self, command: HelmsmanCommand, call: Call, bound: Mapping[str, str]) -> HelmsmanCommand:
        given = {sole_hole(hole) or "": value for hole, value in bound.items()} | dict(call.variables)
        values = {name: _filled(value, bound) for name, value in sorted(given.items()) if _NAME.fullmatch(name)}
        usable = {
            name: value for name, value in values.items() if is_known(value) and not _OF_THE_MACHINE.fullmatch(name)
        }
        return replace(
            command,
            variables=tuple((name, value) for name, value in usable.items() if TOP not in value),
            directories=tuple((name, path) for name, value in usable.items() if (path := self.tree.real(value))),
            provided=frozenset(values),
        )

    def _is_missed(self, path: Path, call: Call) -> bool:
        """False for a file that the deployment makes or tests for, or that git ignores."""
        name = re.escape(path.name)
        is_made = re.search(rf"(>|\btee|\s-o)\s*\S*{name}|^\S*{name}\s*:", self.tree.text(call.span.path), re.MULTILINE)
        is_inside = path.is_relative_to(self.tree.top)
        return is_inside and not (is_made or path.name in self.handled or self.tree.is_ignored(path))

    def _missing(self, path: Path, directory: Path, call: Call) -> Problem:
        shown = posixpath.relpath(self.tree.portable(path), self.tree.portable(directory))
        message = f"this runs Helmsman with `{shown}`, which does not exist"
        return Problem("missing-dsf-file", message, call.span, remedy="Restore the file, or change the command.")


def refusals_of(call: Call, calls: Collection[Call], files: Files) -> Iterator[Problem]:
    """Where a line has sound ways too, the tests that lead to a refused one may rule each other out."""
    ways = [set(refusals(each.arguments, each.span, files)) for each in calls if each.span == call.span]
    for problem in refusals(call.arguments, call.span, files):
        if all(problem in way for way in ways):
            yield problem
        elif not call.is_conditional:
            yield replace(problem, severity=Severity.WARNING)


def _filled(text: str, bound: Mapping[str, str]) -> str:
    return replaced(text, lambda hole: bound.get(hole, hole))
