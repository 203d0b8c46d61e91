"""What a task or a set of variables says by itself. That is read once, however many bundles and includes lead there."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

from hookcheck.effects.jinja.grammar import DELIMITERS
from hookcheck.effects.outline.jinja import FILE, Jinja
from hookcheck.effects.outline.model import Read, Variable
from hookcheck.effects.outline.reads import Paths, condition_jinja, reads_of, tested_by, value_jinja
from hookcheck.effects.outline.templates import templates_named_in
from hookcheck.effects.resolver import Include, include_of
from hookcheck.model.source import Span, Text
from hookcheck.syntax.data import Map, listed
from hookcheck.syntax.files import Files
from hookcheck.syntax.scalar import Literal
from hookcheck.syntax.tasks import KEYWORDS, SECTIONS, Action, action_of

_RESULT_CONDITIONS = ("changed_when", "failed_when", "until")
_READ_APART = ("name", "when", "vars", "args", *SECTIONS, *_RESULT_CONDITIONS)


class Condition(NamedTuple):
    """One item of a `when`."""

    written: object
    jinja: list[Jinja]
    reads: list[Read]


class Named(NamedTuple):
    """A template that some Jinja includes or looks up."""

    name: str
    user: Jinja


class WrittenTask(NamedTuple):
    node: Map
    action: Action | None
    include: Include | None
    whens: list[Condition]
    values: list[Jinja]  # Of its keywords and arguments.
    last: list[Jinja]  # Its name, and its conditions other than `when`.
    reads: list[Read]  # Without those of `when` and of template files.
    loop_variable: str | None
    named: list[Named]


class WrittenTemplate(NamedTuple):
    jinja: Jinja
    reads: list[Read]
    named: list[Named]


class Definitions:
    """Variables in their order, with what the rules ask about them. Adding many at once takes no step for each."""

    def __init__(self) -> None:
        self.variables: list[Variable] = []
        self.templated: list[Variable] = []
        self.reads: list[Read] = []
        self.values: dict[str, tuple[object, ...]] = {}

    @classmethod
    def of(cls, variables: Mapping[str, object], span: Span, tested: Paths = frozenset()) -> Self:
        found = cls()
        for name, value in variables.items():
            jinja = tuple(value_jinja(value, span))
            variable = Variable(str(name), value, jinja, tuple(read.given(tested) for read in reads_of(jinja)))
            found.variables.append(variable)
            found.templated += [variable] if jinja else []
            found.reads += variable.reads
            found.values[variable.name] = (*found.values.get(variable.name, ()), value)
        return found

    def add(self, other: "Definitions") -> None:
        self.variables += other.variables
        self.templated += other.templated
        self.reads += other.reads
        in_both = {name: self.values[name] + other.values[name] for name in self.values.keys() & other.values.keys()}
        self.values |= other.values
        self.values |= in_both


class Written:
    """Its keys are the ids of what `Files` has parsed, and each entry keeps that alive. It reads no file itself."""

    def __init__(self) -> None:
        self._tasks: dict[int, WrittenTask] = {}
        self._templates: dict[tuple[object, ...], WrittenTemplate] = {}
        self._definitions: dict[tuple[int, Paths], tuple[Map, Definitions]] = {}

    def task(self, node: Map) -> WrittenTask:
        if id(node) not in self._tasks:
            self._tasks[id(node)] = _task(node)
        return self._tasks[id(node)]

    def template(self, text: Text, delimiters: tuple[tuple[str, str], ...], is_guess: bool) -> WrittenTemplate:
        if (key := (id(text), delimiters, is_guess)) not in self._templates:
            jinja = Jinja(text, FILE, delimiters, is_guess)
            self._templates[key] = WrittenTemplate(jinja, reads_of([jinja]), _named_in([jinja]))
        return self._templates[key]

    def definitions(self, variables: Map, tested: Paths = frozenset()) -> Definitions:
        if (key := (id(variables), tested)) not in self._definitions:
            self._definitions[key] = variables, Definitions.of(variables, variables.span, tested)
        return self._definitions[key][1]


def written_in(files: Files) -> Written:
    """The one that lives as long as `files`."""
    return files.remembered(_new_written, None)


def _new_written(_files: Files, _subject: None) -> Written:
    return Written()


def whens_of(node: Map) -> list[Condition]:
    pieces = ((each, condition_jinja(each, "when", node.span)) for each in listed(node.get("when")))
    return [Condition(each, jinja, reads_of(jinja)) for each, jinja in pieces]


def _task(node: Map) -> WrittenTask:
    action, span = action_of(node), node.span
    module, args = (action.module, action.args) if action else ("", {})
    include = include_of(action) if action else None
    own = (key for key in node if key not in _READ_APART and (key in KEYWORDS or "with_" in str(key)))
    values = value_jinja([node[key] for key in own if "action" not in key], span)
    values += _argument_jinja(node, action) if action else ()
    conditions = [each for key in _RESULT_CONDITIONS if key in node for each in condition_jinja(node[key], key, span)]
    if module == "assert":
        conditions += condition_jinja(args.get("that"), "that", span)
    reads = reads_of(values)
    if module == "debug" and "{{" not in str(args.get("var")):
        printed = condition_jinja(args.get("var"), "var", span)
        reads += (replace(each, conditional=True, printed=True) for each in reads_of(printed))
        values += printed
    for condition in conditions:
        earlier = tested_by(reads)
        reads += (read.given(earlier) for read in reads_of([condition]))
    name = value_jinja(node.get("name"), span) if action and not include else []
    last = [*(replace(each, keyword="name") for each in name), *conditions]
    whens = whens_of(node)
    return WrittenTask(node, action, include, whens, values, last, reads, _loop_variable(node), _named_in(values))


def _loop_variable(node: Map) -> str | None:
    if "loop" not in node and not any(str(key).startswith("with_") for key in node):
        return None
    control = node.get("loop_control")
    return str(control.get("loop_var", "item")) if isinstance(control, dict) else "item"


def _named_in(pieces: Iterable[Jinja]) -> list[Named]:
    return [Named(name, piece) for piece in pieces for name in templates_named_in(piece)]


def _argument_jinja(node: Map, action: Action) -> list[Jinja]:
    line, span = node.get(action.written), node.span
    if isinstance(line, Literal):
        return value_jinja(node.get("args"), span)
    verbatim = (*DELIMITERS, "that") if action.module == "assert" else DELIMITERS
    pieces = value_jinja([value for key, value in action.args.items() if key not in verbatim], span)
    if isinstance(line, str) and any(piece.fault for piece in pieces):
        # A statement may stretch over several `key=value` words.
        whole = value_jinja([line, node.get("args")], span)
        if not any(piece.fault for piece in whole):
            return whole
    return pieces
