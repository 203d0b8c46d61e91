"""Finds the reads that may meet an unset variable while `set -u` is in force.

It follows which names are set, not their values. Two conditions that name the same variable, path or command may be
correlated, so a read that is behind one is not blamed on the other.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from hookcheck.model import limits
from hookcheck.model.holes import is_known
from hookcheck.model.source import Span, Text
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.parser import parse
from hookcheck.syntax.shell.walk import commands, every, spelling

_STEPS = 50_000
_TESTS = ("[", "[[", "test")
_COMPARISONS = frozenset({"=", "==", "!=", "=~", "-eq", "-ne"})
_FILLERS = {"read": "REPLY", "mapfile": "MAPFILE", "readarray": "MAPFILE", "getopts": "OPTARG"}
_SYSTEM_RELEASE = re.compile(r"(?:ID|NAME|PRETTY_NAME|VERSION|VARIANT|DISTRIB|UBUNTU|PLATFORM|BUILD|CPE)(?:_\w+)?")
_OPERAND = re.compile(r"(?<![\w#{])(?<!\{!)([A-Za-z_]\w*+)(?!\[)(\s*=(?!=))?")
_NESTED = re.compile(r"\$\((?!\()|`")
_NAME = re.compile(r"[A-Za-z_]\w*")
Topics = frozenset[str]  # What a condition looks at.
_NONE: Topics = frozenset()


class UnsetRead(NamedTuple):
    name: str
    span: Span
    cause: str  # "branch", "subshell", "later", "elsewhere", "never", or "argument" for `$1`.
    is_test: bool = False  # The operand of `-z` or `-n`.
    function: str = ""  # For an argument: the function that is called without it.


class UnsetReads(NamedTuple):
    reads: tuple[UnsetRead, ...] = ()
    assigned: frozenset[str] = frozenset()  # The names that the script sets anywhere.


@dataclass(frozen=True, slots=True)
class _State:
    is_strict: bool
    arguments: int | None  # How many there are at most.
    names: frozenset[str] = _NONE  # Those that are set.
    partly: Mapping[str, Topics] = field(default_factory=dict)  # Those that are set on some conditions.
    checked: Topics = _NONE  # Of the conditions on which the script has left.
    is_open: bool = False  # Code that is not known may have set anything.

    def setting(self, names: Iterable[str]) -> "_State":
        return replace(self, names=self.names.union(names))

    def unsetting(self, names: Iterable[str]) -> "_State":
        gone = set(names)
        partly = {name: topics for name, topics in self.partly.items() if name not in gone}
        return replace(self, names=self.names - gone, partly=partly)


_Ends = tuple[_State | None, _State | None]  # After success and after failure. None: that cannot happen.


def unset_reads(
    text: Text, sourced: Mapping[Span, Sequence[Text]], arguments: int | None, *, is_strict: bool
) -> UnsetReads:
    """`sourced` has the files that each `source` command reads."""
    texts = [text, *(each for group in sourced.values() for each in group)]
    if not is_strict and not any(re.search(r"\bset\s[^\n;]*(?:-\w*u|nounset)", each) for each in texts):
        return UnsetReads()
    try:
        scripts = [parse(each) for each in texts]
    except limits.LimitError:
        return UnsetReads()
    if any(script.errors for script in scripts):
        return UnsetReads()
    walk = _Walk(text, sourced, tuple(script.body for script in scripts))
    with suppress(limits.LimitError, RecursionError):
        walk.script(scripts[0].body, _State(is_strict, arguments))
    return UnsetReads(tuple(walk.found.values()), walk.assigned)


def _assigned_in(root: object) -> frozenset[str]:
    names = {each.name for each in every(tree.Assignment, root)} | {each.name for each in every(tree.For, root)}
    names.update(each.name for each in every(tree.Parameter, root) if each.operator.endswith("="))
    for argv, _ in commands(root):
        names.update(_filled(argv))
    for sum_ in every(tree.Arithmetic, root):
        names.update(name for name, assigns in _OPERAND.findall(sum_.text) if assigns)
    return frozenset(names)


def _filled(argv: Sequence[str]) -> list[str]:
    """The variables that a builtin sets. `$` stands for one whose name is computed."""
    if argv[0] in _FILLERS:
        names = [
            word
            for before, word in pairwise(argv)
            if (word == "$" or word.isidentifier()) and not re.fullmatch(r"-\w*[dinNptu]", before)
        ]
        return [_FILLERS[argv[0]], *names, *(word for word in argv[-1:] if word.isidentifier())]
    if argv[0] in ("printf", "wait") and argv[1:2] in (["-v"], ["-p"]):
        return [word.partition("[")[0] for word in argv[2:3]]
    if argv[0] in ("let", "coproc"):
        return _NAME.findall(" ".join(argv[1:]))
    return re.findall(r"^\{(\w+)\}$", argv[1]) if argv[0] == "exec" and argv[1:] else []


def _topics(condition: object) -> Topics:
    found = {each.name for each in every(tree.Parameter, condition)}
    found.update(name for each in every(tree.Arithmetic, condition) for name in _NAME.findall(each.text))
    for argv, _ in commands(condition):
        if argv[0] not in (*_TESTS, "true", "false", "$"):
            found.add(" ".join(argv[:1] + [word for word in argv[1:] if not word.startswith("-")][:1]) + " ")
        found.update(word for word in argv[1:] if ("/" in word and word != "/dev/null") or not is_known(word))
    return frozenset(found)


def _constants(root: object) -> frozenset[str]:
    """The variables that are only given literal values, so that the author knows which they may have."""
    assignments = list(every(tree.Assignment, root))
    computed = {
        each.name for each in assignments if any("$" in (text := spelling(w)) or not is_known(text) for w in each.words)
    }
    return frozenset({each.name for each in assignments} - computed)


def _joined(states: Iterable[_State | None], topics: Topics = _NONE) -> _State | None:
    """Where the sides of a condition on `topics` meet. With none, a name that either side sets counts as set."""
    sides = list(states)
    live = [state for state in sides if state]
    if len(live) < 2:
        return replace(live[0], checked=live[0].checked | topics) if live else None
    anywhere = _NONE.union(*(state.names for state in live))
    some = anywhere - frozenset.intersection(*(state.names for state in live)) if topics else _NONE
    partly: dict[str, Topics] = {}
    for state in live:
        for name, earlier in state.partly.items():
            is_nested = any(name not in other.partly for other in live)
            partly[name] = partly.get(name, _NONE) | earlier | (topics if is_nested else _NONE)
    for name in some:
        # A second condition on the same topic may well fill the gap that the first one left.
        if all(name in state.names or state.partly.get(name, _NONE) & topics for state in live):
            partly.pop(name, None)
            some -= {name}
        else:
            partly[name] = partly.get(name, _NONE) | topics
    counts = [state.arguments for state in live if state.arguments is not None]
    return _State(
        all(state.is_strict for state in live),
        max(counts) if len(counts) == len(live) else None,
        anywhere - some,
        partly,
        _NONE.union(*(state.checked for state in live)) - (topics if some else _NONE),
        any(state.is_open for state in live),
    )


@dataclass(slots=True)
class _Frame:
    """A call of a function, a sourced file or the script itself."""

    name: str
    depth: int  # How many conditions are around the call.
    returns: list[_Ends] = field(default_factory=list)
    locals: set[str] = field(default_factory=set)


class _Walk:
    def __init__(self, text: Text, sourced: Mapping[Span, Sequence[Text]], bodies: tuple[tree.Block, ...]) -> None:
        self.found: dict[str, UnsetRead] = {}
        self.assigned = _assigned_in(bodies)
        self._text, self._sourced = text, sourced
        self._constants = _constants(bodies)
        self._of_functions = _assigned_in(tuple(every(tree.FunctionDefinition, bodies)))
        self._functions: dict[str, tuple[tree.Statement, Text]] = {}
        self._frames = [_Frame("", 0)]
        self._conditions: list[Topics] = []
        self._loops: list[tuple[frozenset[str], int, list[_State]]] = []
        self._traps: list[str] = []
        self._flags: dict[str, set[str]] = {}  # What is assigned in the same branch as each name.
        self._in_subshells: set[str] = set()
        self._gone: set[str] = set()  # Unset, or local to a function that has returned.
        self._steps = 0
        self._last = _State(False, None)

    def script(self, body: tree.Block, state: _State) -> None:
        self._run(body, state)
        for name in self._traps:  # A trap may fire at any time, so only a name that is never set counts.
            if name in self._functions:
                self._call(name, None, self._last.setting(self.assigned))

    def _after(self, statement: tree.Statement, state: _State | None) -> _State | None:
        success, failure = self._run(statement, state)
        if state is None or success is failure:
            return success
        return _joined((success, failure), self._open_topics(statement, state))

    def _run(self, statement: tree.Statement, state: _State | None) -> _Ends:
        if state is None:
            return None, None
        self._steps, self._last = self._steps + 1, state
        if self._steps > _STEPS:
            raise limits.LimitError("too many steps")
        end: _State | None = state
        match statement:
            case tree.Simple():
                return self._simple(statement, state)
            case tree.Block(subshell=True):
                self._isolated(tree.Block(statement.statements), state)
            case tree.Block(statements=(*before, last)):
                for each in before:
                    end = self._after(each, end)
                return self._run(last, end)
            case tree.Redirected():
                return self._run(statement.body, self._words([each.target for each in statement.redirects], state))
            case tree.Pipeline():
                for stage in statement.stages:
                    self._isolated(stage, state)
                end = self._tested(statement.stages[0], state) if statement.stages else state
            case tree.Not():
                success, failure = self._run(statement.body, state)
                return failure, success
            case tree.AndOr():
                return self._and_or(statement, state)
            case tree.If():
                end = self._if(statement, state)
            case tree.CaseClause():
                end = self._case(statement, state)
            case tree.For():
                entered = self._words(statement.words, state).setting([statement.name])
                end = self._loop(statement, _topics(statement.words), entered, None)
            case tree.While():
                start, left = self._run(statement.condition, self._tested(statement.condition, state))
                end = self._loop(statement, _topics(statement.condition), start, left)
            case tree.DeclarationCommand():
                end = self._declare(statement, state)
            case tree.FunctionDefinition():
                self._functions[statement.name] = statement.body, self._text
            case tree.Arithmetic():
                end = self._arithmetic(statement, state)
        return end, end

    def _isolated(self, statement: tree.Statement, state: _State) -> None:
        loops, self._loops = self._loops, [(names, depth, []) for names, depth, _ in self._loops]
        self._frames.append(replace(self._frames[-1], returns=[], locals=set()))
        if end := self._after(statement, state):
            self._in_subshells.update(end.names - state.names, end.partly.keys() - state.partly.keys())
        self._frames.pop()
        self._loops, self._last = loops, state

    @contextmanager
    def _behind(self, topics: Topics, body: object) -> Iterator[None]:
        together = {each.name for each in every(tree.Assignment, body, outside=(tree.If, tree.CaseClause))}
        for name in together:
            self._flags.setdefault(name, set()).update(together - {name})
        self._conditions.append(topics)
        yield
        self._conditions.pop()

    def _open_topics(self, condition: object, state: _State) -> Topics:
        """None for a condition whose outcomes the author can list: on constants, or on what was compared before."""
        topics = _topics(condition.left if isinstance(condition, tree.AndOr) else condition)
        compared = {f"={topic}" for topic in topics}
        if topics <= self._constants or compared & state.checked:
            return _NONE
        tests = [argv for argv, _ in commands(condition) if argv[0] in _TESTS]
        return topics if tests and not any(map(_COMPARISONS.intersection, tests)) else topics | compared

    def _tested(self, condition: object, state: _State) -> _State:
        """A script that asks whether a variable is set is taken to act on the answer."""
        names = {each.name for each in every(tree.Parameter, condition) if each.operator[-1:] in ("-", "+")}
        for argv, _ in commands(condition):
            if argv[0] in ("printenv", "compgen") or (argv[0] in _TESTS and "-v" in argv):
                names.update(argv[1:])
        if any(name.isdecimal() or name in "@*" for name in names):
            state = replace(state, arguments=None)
        return state.setting(names)

    def _and_or(self, statement: tree.AndOr, state: _State) -> _Ends:
        success, failure = self._run(statement.left, self._tested(statement.left, state))
        topics = self._open_topics(statement.left, state)
        with self._behind(_topics(statement.left), statement.right):
            right = self._run(statement.right, success if statement.operator == "&&" else failure)
        if statement.operator == "&&":
            if isinstance(statement.right, tree.Simple | tree.DeclarationCommand) and _assigned_in(statement.right):
                return right[0], failure  # As in `test && a=1 || a=2`.
            return right[0], _joined((failure, right[1]), topics)
        return _joined((success, right[0]), topics), right[1]

    def _if(self, statement: tree.If, state: _State) -> _State | None:
        sides = self._run(statement.condition, self._tested(statement.condition, state))
        ends = []
        for body, start in zip((statement.then, statement.otherwise), sides, strict=True):
            with self._behind(_topics(statement.condition), body):
                ends.append(self._after(body, start))
        return _joined(ends, self._open_topics(statement.condition, state))

    def _case(self, statement: tree.CaseClause, state: _State) -> _State | None:
        start = self._words([statement.subject], self._tested(statement.subject, state))
        ends = []
        for _, body in statement.arms:
            with self._behind(_topics(statement.subject), body):
                ends.append(self._after(body, start))
        if not any(spelling(pattern) == "*" for patterns, _ in statement.arms for pattern in patterns):
            ends.append(start)
        return _joined(ends, self._open_topics(statement.subject, state))

    def _loop(
        self, loop: tree.For | tree.While, topics: Topics, start: _State | None, left: _State | None
    ) -> _State | None:
        """A loop is taken to run at least once, and each of its ways through to be taken in some round."""
        exits: list[_State] = []
        self._loops.append((_assigned_in(loop.body), len(self._conditions) + 1, exits))
        with self._behind(topics, None):
            end = self._after(loop.body, start)
        self._loops.pop()
        return _joined((end, *exits)) or left or start

    def _declare(self, statement: tree.DeclarationCommand, state: _State) -> _State:
        values = [word for each in statement.assignments for word in each.words]
        state = self._words([*values, *statement.words], state)
        flags = "".join(name for name in statement.names if name.startswith("-"))
        bare = [name for name in statement.names if name.isidentifier()]
        if statement.keyword == "unset":
            self._gone.update(bare)
            return state if "f" in flags else state.unsetting(bare)
        names = [each.name for each in statement.assignments]
        if statement.keyword in ("local", "declare", "typeset") and "g" not in flags:
            self._frames[-1].locals.update(name for name in (*bare, *names) if name not in state.names)
        names += bare if set(flags) & set("paA") else ()
        quoted = [spelling(word) for word in statement.words]
        names += (word.partition("=")[0] for word in quoted if "=" in word)
        is_computed = "n" in flags or any("$" in word.partition("=")[0] for word in quoted)
        return replace(state.setting(names), is_open=state.is_open or is_computed)

    def _simple(self, command: tree.Simple, state: _State) -> _Ends:
        argv = list(map(spelling, command.words))
        is_test = bool(argv) and argv[0] in _TESTS
        if is_test:
            state = self._tested(command, state)
        depth = len(self._conditions)
        for index, (before, word) in enumerate(zip(["", *argv], command.words, strict=False)):
            if before in ("&&", "||"):  # Inside `[[`.
                self._conditions.append(_topics(command._replace(words=command.words[:index])))
            state = self._words([word], state, is_test=is_test and before in ("-z", "-n"))
        del self._conditions[depth:]
        outer = state
        for assignment in command.assignments:
            state = self._words(assignment.words, state).setting([assignment.name])
        if not argv:
            return state, state
        if argv[0] in self._functions:
            is_counted = all(part.quoted or isinstance(part, tree.LiteralPart) for w in command.words for part in w)
            spreads = any(each.name == "@" or each.subscript for each in every(tree.Parameter, command.words))
            is_counted &= not spreads and is_known("".join(argv)) and not set("*{?") & set("".join(argv))
            return self._call(argv[0], len(argv) - 1 if is_counted else None, state)
        if argv[0] in (".", "source"):
            return self._source(command, argv, state)
        return self._builtin(argv[1:] if argv[0] in ("builtin", "command") and argv[1:] else argv, outer)

    def _builtin(self, argv: Sequence[str], state: _State) -> _Ends:
        match argv:
            case ["exit", *_]:
                return None, None
            case ["exec", program, *_] if not program.startswith("{"):
                return None, None
            case ["return", *status]:
                fails = bool(status) and status[0].isdecimal() and status[0] != "0"
                self._frames[-1].returns.append((None if fails else state, None if status == ["0"] else state))
                return None, None
            case ["break" | "continue", *_] if self._loops:
                self._loops[-1][2].append(state)
                return None, None
            case ["false"]:
                return None, state
            case ["set", *words]:
                state = _with_options(words, state)
            case ["shift", *count] if state.arguments is not None:
                state = replace(state, arguments=None if count else max(0, state.arguments - 1))
            case ["trap", handler, *_]:
                self._traps += _NAME.findall(handler)
                state = state.setting(re.findall(r"(\w+)=", handler))
            case ["eval", *_] | ["shopt", *_, "lastpipe"]:
                state = replace(state, is_open=True)
            case [program, *_] if "$" in program and "/" not in program:  # It may name any function.
                state = state.setting(self._of_functions)
            case [program] if not is_known(program):  # A template may put any code here.
                state = replace(state, is_open=True)
            case _ if names := _filled(argv):
                state = replace(state.setting(names), is_open=state.is_open or "$" in names)
        return state, state

    def _source(self, command: tree.Simple, argv: Sequence[str], state: _State) -> _Ends:
        texts = self._sourced.get(self._text.span(command.offset), ())
        if len(texts) == 1 and is_known(texts[0]) and len(self._frames) < limits.CALL_DEPTH:
            frame = _Frame(self._frames[-1].name, self._frames[-1].depth)
            return self._enter(frame, parse(texts[0]).body, texts[0], replace(state, arguments=None))
        if not texts and argv[-1].endswith("-release"):
            state = state.setting(each for each in _NAME.findall(self._text) if _SYSTEM_RELEASE.fullmatch(each))
        else:
            state = replace(state, is_open=True)
        return state, state

    def _call(self, name: str, arguments: int | None, state: _State) -> _Ends:
        if any(frame.name == name for frame in self._frames):
            return state, state
        frame = _Frame(name, len(self._conditions))
        loops, self._loops = self._loops, [(names, depth, []) for names, depth, _ in self._loops]
        ends = self._enter(frame, *self._functions[name], replace(state, arguments=arguments))
        self._loops = loops
        self._gone.update(frame.locals)
        success, failure = (end and replace(end.unsetting(frame.locals), arguments=state.arguments) for end in ends)
        return (success, success) if success == failure else (success, failure)

    def _enter(self, frame: _Frame, body: tree.Statement, text: Text, state: _State) -> _Ends:
        outer, self._text = self._text, text
        self._frames.append(frame)
        end = self._after(body, state)
        self._frames.pop()
        self._text = outer
        end = _joined((end, *(side for ends in frame.returns for side in ends)))
        return end, end

    def _words(self, words: Iterable[tree.Word], state: _State, *, is_test: bool = False) -> _State:
        for part in (part for word in words for part in word):
            if isinstance(part, tree.Substitution):
                self._isolated(part.body, state)
            elif isinstance(part, tree.Arithmetic):
                state = self._arithmetic(part, state)
            elif isinstance(part, tree.Parameter):
                state = self._parameter(part, state, is_test=is_test)
        return state

    def _parameter(self, part: tree.Parameter, state: _State, *, is_test: bool) -> _State:
        operator = part.operator[-1:]
        if part.name == "#":
            return replace(state, arguments=None)
        if operator in ("=", "?"):
            return state.setting([part.name])
        is_plain = part.subscript is None and part.prefix != "!" and part.name != "expansion"
        if is_plain and operator not in ("-", "+"):
            self._read(part.name, max(self._text.find("$", part.offset), part.offset), state, is_test=is_test)
        return state

    def _arithmetic(self, sum_: tree.Arithmetic, state: _State) -> _State:
        if "$#" in sum_.text:
            state = replace(state, arguments=None)
        operands = _OPERAND.findall(sum_.text.partition("((")[2])
        state = state.setting(name for name, assigns in operands if assigns and sum_.text.startswith("for"))
        if not _NESTED.search(sum_.text) and "${" not in sum_.text and is_known(sum_.text):
            for name, assigns in operands:
                if not assigns:
                    self._read(name, sum_.offset, state)
        return state.setting(name for name, _ in operands)

    def _read(self, name: str, offset: int, state: _State, *, is_test: bool = False) -> None:
        if not state.is_strict or name in state.names or name in self.found:
            return
        if name.isdecimal():
            frame = self._frames[-1]
            is_missing = state.arguments is not None and len(name) < 3 and int(name) > state.arguments
            if is_missing and len(self._conditions) == frame.depth:
                self.found[name] = UnsetRead(name, self._text.span(offset), "argument", is_test, frame.name)
        elif name.isidentifier() and not state.is_open and (cause := self._cause(name, state)):
            self.found[name] = UnsetRead(name, self._text.span(offset), cause, is_test)

    def _cause(self, name: str, state: _State) -> str | None:
        if any(name in names and len(self._conditions) > depth for names, depth, _ in self._loops):
            return None  # An earlier round may have set it.
        if name in state.partly:
            related = state.partly[name] | self._flags.get(name, set())
            return None if related & state.checked.union(*self._conditions) else "branch"
        if name in self._in_subshells:
            return "subshell"
        if name not in self.assigned:
            return "never"
        return "elsewhere" if name in self._gone or name in self._of_functions else "later"


def _with_options(words: Sequence[str], state: _State) -> _State:
    for before, word in zip(["", *words], words, strict=False):
        if re.fullmatch(r"[-+]\w*o\w*", before):
            state = replace(state, is_strict=before[0] == "-") if word == "nounset" else state
        elif word == "--" or not word.startswith(("-", "+")):
            return replace(state, arguments=None, is_strict=state.is_strict and "$" not in words[0])
        elif "u" in word:
            state = replace(state, is_strict=word[0] == "-")
    return state
