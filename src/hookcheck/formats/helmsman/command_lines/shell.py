"""Follows a script along each of its branches, for the calls of Helmsman. Nothing is run."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from hookcheck.formats.helmsman.command_lines.expansion import Expander
from hookcheck.formats.helmsman.command_lines.state import Call, ShellState, distinct, unknown
from hookcheck.formats.helmsman.command_lines.tree import Tree, joined
from hookcheck.formats.helmsman.command_lines.wrappers import is_helmsman, unwrapped
from hookcheck.model import limits
from hookcheck.model.holes import is_known
from hookcheck.model.source import Span
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.parser import parse

States = list[ShellState]
_SHELLS = ("sh", "bash", "dash", "zsh")
_TESTS = ("[", "[[", "test")


@dataclass(slots=True)
class Search:
    """One pass over one file and what it calls."""

    tree: Tree
    leads: Collection[Path]  # The files that may lead to Helmsman.
    takes_defaults: bool
    make: Callable[["Search", Sequence[str], ShellState, Path], None]
    calls: list[Call] = field(default_factory=list)
    read: set[Path] = field(default_factory=set)
    handled: set[str] = field(default_factory=set)  # The names of the files that other commands make or test.
    open: list[object] = field(default_factory=list)  # The scripts, functions and targets that are being followed.
    steps: int = 0

    def count(self) -> None:
        self.steps += 1
        if self.steps > limits.ANALYSIS_STEPS:
            raise limits.LimitError("it takes too many steps")

    def may_enter(self, code: object) -> bool:
        return code not in self.open and len(self.open) < limits.CALL_DEPTH

    def run(self, text: str, start: Span, states: States) -> States:
        self.read.add(start.path)
        return _Script(self, text, start, {}).run(states)


class _Script:
    def __init__(self, search: Search, text: str, start: Span, functions: dict[str, tuple["_Script", tree.Statement]]):
        self._search, self._text, self._start, self._functions = search, text, start, functions
        self._words = Expander(search.tree.portable(start.path), search.takes_defaults)
        self._returned: States = []

    def run(self, states: States, body: tree.Statement | None = None) -> States:
        outer, self._returned = self._returned, []
        states = self._each(body or parse(self._text).body, states)
        states, self._returned = distinct([*states, *self._returned]), outer
        return states

    def _each(self, node: tree.Statement, states: States) -> States:
        return distinct(after for state in states for after in self._statement(node, state))

    def _statement(self, node: tree.Statement, state: ShellState) -> States:
        self._search.count()
        states = [state]
        match node:
            case tree.Simple():
                return self._simple(node, state)
            case tree.DeclarationCommand():
                state = self._assigned(node.assignments, state)
                names = {*node.names, *(each.name for each in node.assignments)}
                is_export = node.keyword == "export" or "-x" in names
                return [replace(state, exported=state.exported | names) if is_export else state]
            case tree.Block():
                for statement in node.statements:
                    states = self._each(statement, states)
                return [state] if node.subshell else states
            case tree.Redirected():
                return self._redirected(node, state)
            case tree.Pipeline():
                for stage in node.stages:
                    self._statement(stage, state)
            case tree.AndOr() | tree.Not():
                return [after for _, after in self._branches(node, state)]
            case tree.If():
                branches = self._branches(node.condition, state)
                return [
                    s for held, each in branches for s in self._statement(node.then if held else node.otherwise, each)
                ]
            case tree.For():
                for item in self._items(node.words, state):
                    states = self._each(node.body, [each.set(node.name, item) for each in states]) or states
            case tree.While():
                return self._each(node.body, self._statement(node.condition, replace(state, arguments=None))) or states
            case tree.CaseClause():
                return self._case(node, state)
            case tree.FunctionDefinition():
                self._functions[node.name] = self, node.body
        return states

    def _items(self, words: tuple[tree.Word, ...], state: ShellState) -> list[str]:
        fields = self._words.fields(words, state)
        return [
            item for each in fields for item in self._search.tree.matching(each, state.cwd, self._start.path) or [each]
        ]

    def _branches(self, node: tree.Statement, state: ShellState) -> list[tuple[bool, ShellState]]:
        """The states after a condition, each with whether it held."""
        match node:
            case tree.Block(statements=[only], subshell=False):
                return self._branches(only, state)
            case tree.Not():
                return [(not held, after) for held, after in self._branches(node.body, state)]
            case tree.AndOr():
                found = []
                for held, after in self._branches(node.left, state)[: limits.COMBINATIONS]:
                    found += self._branches(node.right, after) if held == (node.operator == "&&") else [(held, after)]
                return found
            case tree.Simple() if (argv := self._words.fields(node.words, state)) and argv[0] in _TESTS:
                self._search.count()
                self._search.handled.update(map(posixpath.basename, argv))
                return _tested(tuple(word for word in argv[1:] if word not in ("]", "]]")), state)
        ends = self._statement(node, state)
        # A `cd` is taken to succeed.
        return [(held, each) for each in ends for held in ((True, False) if each.cwd == state.cwd else (True,))]

    def _case(self, node: tree.CaseClause, state: ShellState) -> States:
        subject, states = self._words.text(node.subject, state), []
        for patterns, body in node.arms:
            for pattern in (self._words.text(each, state) for each in patterns):
                if not is_known(subject):
                    states += self._statement(body, state if "*" in pattern else state.assume(subject, pattern))
                elif fnmatchcase(subject, pattern):
                    return self._statement(body, state)
        return states or [state]

    def _redirected(self, node: tree.Redirected, state: ShellState) -> States:
        targets = [self._words.text(each.target, state) for each in node.redirects if ">" in each.operator]
        self._search.handled.update(map(posixpath.basename, targets))
        if unknown("GITHUB_ENV") in targets and isinstance(node.body, tree.Simple):
            name, equals, value = " ".join(self._words.fields(node.body.words[1:], state)).partition("=")
            return [state.export({name: value}) if equals else state]
        return self._statement(node.body, state)

    def _assigned(self, assignments: Sequence[tree.Assignment], state: ShellState) -> ShellState:
        for each in assignments:
            before = state.variables.get(each.name, ()) if each.appends else ()
            if each.is_array:
                state = state.set(each.name, *before, *self._items(each.words, state))
            else:
                state = state.set(each.name, "".join([*before, *(self._words.text(w, state) for w in each.words)]))
        return state

    def _simple(self, node: tree.Simple, state: ShellState) -> States:
        inner = self._assigned(node.assignments, state)
        argv = self._words.fields(node.words, state)
        if not argv:
            return [inner]
        inner = replace(inner, exported=inner.exported | {each.name for each in node.assignments})
        span = Span(self._start.path, self._start.line + self._text.count("\n", 0, node.offset))
        operands = [word for word in argv[1:] if not word.startswith("-")]
        match argv[0]:
            case name if name in self._functions and self._search.may_enter(name):
                script, body = self._functions[name]
                after = self._enter(name, script, replace(inner, arguments=tuple(argv[1:])), body)
                return [replace(each, arguments=state.arguments) for each in after]
            case "cd" | "pushd":
                target = " ".join(state.variables.get("OLDPWD", ())) if argv[1:] == ["-"] else "".join(operands[:1])
                return [replace(state.set("OLDPWD", state.cwd), cwd=joined(state.cwd, target or unknown("HOME")))]
            case "popd":
                return [replace(state, cwd="".join(state.variables.get("OLDPWD", [unknown("cwd")])))]
            case "exit":
                return []
            case "return":
                self._returned.append(state)
                return []
            case "shift" if state.arguments is not None:
                count = int(operands[0]) if operands and operands[0].isdecimal() else 1
                return [replace(state, arguments=state.arguments[count:])]
            case "read":
                return [replace(state, variables={**state.variables, **{name: (unknown(name),) for name in operands}})]
            case "set" if any(re.fullmatch(r"-\w*a\w*|allexport", word) for word in argv[1:]):
                return [state.set("-a", "on")]
            case ":":
                return [self._defaulted(node, state)]
            case "source" | "." if operands:
                return self._sourced(operands[0], state)
            case "eval":
                return self._enter(node, _Script(self._search, " ".join(argv[1:]), span, self._functions), inner)
        if "-a" in state.variables:
            inner = replace(inner, exported=frozenset(inner.variables))
        self._program(*unwrapped(argv, inner), span)
        return [state]

    def _defaulted(self, node: tree.Simple, state: ShellState) -> ShellState:
        """As in `: "${ENV:=dev}"`."""
        for part in (part for word in node.words for part in word):
            if isinstance(part, tree.Parameter) and part.operator in ("=", ":="):
                state = state.set(part.name, self._words.text((part,), state))
        return state

    def _sourced(self, written: str, state: ShellState) -> States:
        search = self._search
        if not (path := search.tree.file(written, state.cwd, self._start.path)) or not path.is_relative_to(
            search.tree.top
        ):
            return [state]
        search.read.add(path)
        return self._enter(path, _Script(search, search.tree.text(path), Span(path), self._functions), state)

    def _program(self, argv: list[str], state: ShellState, span: Span) -> None:
        if not argv:
            return
        search, name = self._search, posixpath.basename(argv[0])
        operands = [word for word in argv[1:] if not word.startswith("-")]
        if is_helmsman(argv[0]):
            cwd = state.filled(state.cwd)
            search.calls.append(Call(tuple(argv[1:]), cwd, state.environment, span, bool(state.outcomes)))
        elif name in ("make", "gmake"):
            search.make(search, argv[1:], state, span.path)
        elif name in _SHELLS and operands and any(re.fullmatch(r"-\w*c", word) for word in argv):
            self._enter(operands[0], _Script(search, operands[0], span, {}), state.child(operands[2:]))
        elif name == "sops" and operands[:1] == ["exec-env"]:
            self._enter(argv[-1], _Script(search, argv[-1], span, {}), state.child(()))
        else:
            script = operands[0] if name in _SHELLS and operands else argv[0]
            path = search.tree.file(script, state.cwd, span.path)
            if path and path in search.leads:
                search.read.add(path)
                called = _Script(search, search.tree.text(path), Span(path), {})
                self._enter(path, called, state.child(argv[argv.index(script) + 1 :]))
            elif name not in ("echo", "printf"):
                search.handled.update(map(posixpath.basename, argv))

    def _enter(self, key: object, script: "_Script", state: ShellState, body: tree.Statement | None = None) -> States:
        if not self._search.may_enter(key):
            return [state]
        self._search.open.append(key)
        try:
            return script.run([state], body)
        finally:
            self._search.open.pop()


def _tested(test: tuple[str, ...], state: ShellState) -> list[tuple[bool, ShellState]]:
    if test in state.outcomes:
        return [(state.outcomes[test], state)]
    held, failed = (replace(state, outcomes={**state.outcomes, test: outcome}) for outcome in (True, False))
    match test:
        case (left, "=" | "==" | "!=" as operator, right) if is_known(left + right):
            return [(fnmatchcase(left, right) != (operator == "!="), state)]
        case (left, "=" | "==", right) if "*" not in right:
            held = held.assume(left, right)
        case ("-z" | "-n" as operator, value) if is_known(value):
            return [(bool(value) == (operator == "-n"), state)]
    return [(True, held), (False, failed)]
