"""Finds the files that run Helmsman, and follows each."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hookcheck.formats.helmsman.command_lines.tree import Tree
from hookcheck.formats.helmsman.invocation import CommandLine
from hookcheck.model.limits import LimitError
from hookcheck.model.source import Span
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES

_MAKE = re.compile(r"(GNUm|m|M)akefile(\.\w+)?|.*\.(mk|make)")
_LINES = re.compile(r"Jenkinsfile.*|.*\.[jJ]enkinsfile|\.?[jJ]ustfile|Earthfile")
_SHEBANG = re.compile(rb"#![^\n]*\b(ba|da|z|k)?sh\b")
_PROGRAM = re.compile(r"helmsman(?![./-])", re.IGNORECASE)
_MAKE_CALL = re.compile(r"\bmake\s|\(MAKE\)|^-?include\s", re.MULTILINE)


def command_lines(tree: Tree, dsfs: Collection[Path]) -> tuple[list[CommandLine], set[Path]]:
    """Those that name any of `dsfs`, and the files that were read for them."""
    code = {path: tree.text(path) for path in tree.paths if path not in dsfs and holds_code(path, tree)}
    leads = _leads(code)
    lines: list[CommandLine] = []
    read: set[Path] = set()
    for path in leads:
        for own, sources in _follow(path, tree, leads, dsfs, code):
            lines += own
            read |= sources if own else set()
    return lines, read


def holds_code(path: Path, tree: Tree) -> bool:
    if path.suffix in (".sh", ".bash", *YAML_SUFFIXES) or _MAKE.fullmatch(path.name) or _LINES.fullmatch(path.name):
        return True
    with suppress(ParseError):
        return not path.suffix and bool(_SHEBANG.match(tree.files.head(path, 80)))
    return False


def _leads(texts: dict[Path, str]) -> list[Path]:
    """The files that name the program, those that call one of them, and those that call these."""
    leads = [path for path, text in texts.items() if _PROGRAM.search(text)]
    for _ in range(2):
        names = {path.name for path in leads if path.suffix not in YAML_SUFFIXES}
        has_make = any(map(_MAKE.fullmatch, names))
        callers = (
            path
            for path, text in texts.items()
            if any(name in text for name in names) or (has_make and _MAKE_CALL.search(text))
        )
        leads = list(dict.fromkeys([*leads, *callers]))
    return leads


def _follow(
    path: Path, tree: Tree, leads: list[Path], dsfs: Collection[Path], code: Mapping[Path, str]
) -> Iterator[tuple[list[CommandLine], set[Path]]]:
    """Once with the defaults of its variables, and once with whatever else a caller may give."""
    # These load the shell parser.
    from hookcheck.formats.helmsman.command_lines import ci, jobs, make, resolution, shell, state

    for takes_defaults in (True, False):
        search = shell.Search(tree, leads, takes_defaults, make.follow_call)
        # What is not followed to its end leaves its DSFs to be checked as those that no command line names.
        with suppress(ParseError, LimitError, RecursionError):
            if _MAKE.fullmatch(path.name):
                make.follow_all(search, path)
            elif path.suffix in YAML_SUFFIXES:
                ci.follow_yaml(search, path)
            elif _LINES.fullmatch(path.name):
                ci.follow_lines(search, path)
            else:
                search.run(tree.text(path), Span(path), [state.ShellState(state.unknown("cwd"))])
        resolver = resolution.Resolver(tree, dsfs, search.handled)
        calls = {repr(call): call for call in search.calls}.values()
        workflow = jobs.Workflow.if_closed(path, search.read, code, tree) if calls else None
        lines = [
            replace(
                line,
                refusals=tuple(resolution.refusals_of(call, calls, tree.files)),
                job=workflow.job(call, line, tree) if workflow else None,
            )
            for call in calls
            for line in resolver.command_lines(call)
        ]
        yield [line for line in lines if takes_defaults or line.is_matched], search.read
        if not calls:
            return
