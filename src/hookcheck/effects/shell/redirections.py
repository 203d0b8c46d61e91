"""Redirections: what a statement reads, and the files that get what it prints."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from hookcheck.effects.shell.expansion import Expander
from hookcheck.effects.shell.flow import StatementContext
from hookcheck.effects.shell.result import Result, merge
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.holes import Hole
from hookcheck.syntax.shell import tree

if TYPE_CHECKING:
    from hookcheck.effects.shell.interpreter import Interpreter

_WRITES = {">": Verb.WRITE, ">|": Verb.WRITE, "&>": Verb.WRITE, ">&": Verb.WRITE, ">>": Verb.APPEND, "&>>": Verb.APPEND}
_NOT_FILES = re.compile(r"\d+-?|-|/dev/(null|stdout|stderr|tty|fd/\d+)")


def redirected(shell: Interpreter, statement: tree.Redirected, at: StatementContext) -> Result:
    inputs: Sequence[str | None] = [at.stdin]
    targets = []
    for redirect in statement.redirects:
        if redirect.operator.startswith("<"):
            inputs = _inputs(shell, redirect, at)
        elif redirect.operator in _WRITES:
            targets.append((redirect, shell.expand(partial(Expander.string, word=redirect.target))))
    site, cwd = shell.site(at), shell.state.cwd
    result = merge([shell.execute(statement.body, at._replace(stdin=stdin)) for stdin in inputs])
    outputs = result.outputs
    match statement.body:
        case tree.Simple(words=((tree.LiteralPart(text="exec"),),)):
            outputs = (Hole.UNKNOWN.named("output"),)  # All that the script prints from here on.
    for redirect, paths in targets:
        contents: Sequence[str | None] = [None]
        if redirect.descriptor in ("", "1"):
            contents, outputs = outputs, Result().outputs
        for path in paths:
            for content in () if _NOT_FILES.fullmatch(path) else contents:
                shell.execution.change(Change(_WRITES[redirect.operator], Resource.FILE, path, content), site, cwd)
    return Result(result.verdict, outputs)


def _inputs(shell: Interpreter, redirect: tree.Redirect, at: StatementContext) -> Sequence[str]:
    match redirect.operator, redirect.target:
        case "<", (tree.Substitution(as_file=True, body=body),):
            return shell.isolated(body, at.as_condition()).outputs
    texts = shell.expand(partial(Expander.string, word=redirect.target))
    if redirect.operator in ("<<", "<<<"):
        return texts
    site, streams = shell.site(at.as_condition()), shell.streams(at)
    return merge([shell.execution.command(("cat", path), site, streams) for path in texts]).outputs
