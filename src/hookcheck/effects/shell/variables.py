"""Assignments and declarations."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hookcheck.effects.shell.expansion import Expander
from hookcheck.effects.shell.state import Value, keys_of
from hookcheck.model import limits
from hookcheck.model.holes import Hole
from hookcheck.syntax.shell import tree

if TYPE_CHECKING:
    from hookcheck.effects.shell.interpreter import Interpreter

_MOST_ELEMENTS = 10_000
_KEYED = re.compile(r"\[([^\]]*)\]=(.*)", re.DOTALL)


def assign(shell: Interpreter, assignment: tree.Assignment) -> None:
    name, key = assignment.name, assignment.key

    def read(words: Expander) -> tuple[Value, tuple[str, ...]]:
        extends = assignment.appends or key is not None
        old = words.variable(name) if extends else ""
        keys = _elements(words.variable(keys_of(name)), keys_of(name)) if extends else ()
        if assignment.is_array:
            fields = words.fields(assignment.words)
            if len(fields) + len(_elements(old, name)) > _MOST_ELEMENTS:
                raise limits.LimitError(f"an array grows past the limit of {_MOST_ELEMENTS:,} elements")
            if pairs := [pair for field in fields if (pair := _KEYED.fullmatch(field))]:
                fields, keys = [pair[2] for pair in pairs], (*keys, *(pair[1] for pair in pairs))
            return (*_elements(old, name), *fields), keys
        new = words.string(assignment.words[0]) if assignment.words else ""
        if key is not None:
            keys = (*keys, Hole.UNKNOWN.named("key") if "$" in key else key.strip("'\""))
        if key is not None or isinstance(old, tuple):
            return (*_elements(old, name), new), keys
        return old + new if old else new, keys

    results = shell.expand(read)
    shell.state.assign(name, (value for value, _ in results))
    if any(keys for _, keys in results) or keys_of(name) in shell.state.variables:
        shell.state.assign(keys_of(name), (keys for _, keys in results))


def declare(shell: Interpreter, declaration: tree.DeclarationCommand) -> None:
    bare = [name for name in declaration.names if name.isidentifier()]
    names = (*bare, *(assignment.name for assignment in declaration.assignments))
    flags = "".join(name for name in declaration.names if name.startswith("-"))
    is_local = declaration.keyword in ("local", "declare", "typeset") and not set(flags) & set("gfFp")
    if is_local and shell.frames:
        for name in names:
            shell.frames[-1].shadowed.setdefault(name, shell.state.values(name))
    if (is_local and shell.frames) or (declaration.keyword == "unset" and "f" not in flags):
        for name in bare:
            shell.state.assign(name, [""])
    if "n" in flags and declaration.keyword != "export":  # The variable that is referred to may get any value.
        referred = [word for assignment in declaration.assignments for word in assignment.words]
        for targets in shell.expand(lambda words: tuple(words.fields(referred))):
            shell.state.variables.update({name: (Hole.UNKNOWN.named(name),) for name in targets if name.isidentifier()})
    if declaration.keyword == "export" or "x" in flags:
        shell.exported |= set(names)
    for assignment in declaration.assignments:
        assign(shell, assignment)


@contextmanager
def for_one_command(shell: Interpreter, assignments: Sequence[tree.Assignment]) -> Iterator[None]:
    """As in `NAME=value command`."""
    exported, before = shell.exported, {each.name: shell.state.values(each.name) for each in assignments}
    for assignment in assignments:
        assign(shell, assignment)
    shell.exported = exported.union(before)
    yield
    shell.exported -= before.keys() - exported
    shell.state.variables.update(before)


def _elements(value: Value, name: str) -> tuple[str, ...]:
    """An array that was never set starts empty."""
    return value if isinstance(value, tuple) else () if value in ("", Hole.UNKNOWN.named(name)) else (value,)
