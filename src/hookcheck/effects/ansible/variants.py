"""The texts that a `template` or `copy` task may write: one for each way through its template."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from hookcheck.effects.ansible.actions import ActionCall
from hookcheck.effects.ansible.arguments import Arguments
from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Evaluation, WorldResult, from_numbers, is_allowed, to_numbers
from hookcheck.effects.ansible.lookups import Lookups
from hookcheck.effects.ansible.search import search_from
from hookcheck.effects.ansible.sources import Sources
from hookcheck.effects.commands.files import destination_of
from hookcheck.effects.execution import Execution
from hookcheck.effects.jinja.branches import Branch, BranchExpressions, BranchRenderer
from hookcheck.effects.jinja.evaluator import Evaluator, Shared
from hookcheck.effects.jinja.memo import Memo
from hookcheck.effects.jinja.parsing import is_template, names_in, parse, parse_condition, unwrapped
from hookcheck.effects.jinja.values import DefaultRead
from hookcheck.effects.modules.arguments import as_text
from hookcheck.effects.record import OutOfStepsError, Record
from hookcheck.effects.worlds import World, explore
from hookcheck.model import limits
from hookcheck.model.effect import Change, Variant, Verb
from hookcheck.model.grammar import Outcome, as_flag
from hookcheck.model.holes import Hole
from hookcheck.model.source import Piece, SplicedText, Text
from hookcheck.syntax.configuration import syntax_of
from hookcheck.syntax.data import Map, listed
from hookcheck.syntax.scalar import Literal
from hookcheck.syntax.tasks import Action

_UNTRIED = Variant(Hole.UNKNOWN.named("content"), is_untried=True)
_HEADER = re.compile(r"#jinja2:(.*)\n")
_HEADER_OPTION = re.compile(r"""(\w+)\s*:\s*["']?([^,"']*)""")
_BEFORE_TAG = r"(?m:^[ \t]+(?=\{[%#](?!\+)))"
_AFTER_TAG = r"(?<=[^-][%#]\})(?=\n)"
_CHARACTERS_A_STEP = 20


class _Way(NamedTuple):
    """What one world writes, and where."""

    path: str
    variant: Variant | None  # None if Ansible would stop.


@dataclass(frozen=True, slots=True, eq=False)
class _Conditions:
    """Those of a task. They are read like a variable, so its variants hold under any that its template cannot see."""

    written: list[object]

    def lookup(self, name: str) -> list[str]:
        """Those that share a variable with the template whose text is `name`."""
        tests = ((each, parse_condition(unwrapped(each))) for each in self.written if isinstance(each, str))
        return [each for each, test in tests if test and any(variable in name for variable in names_in(test))]


class Variants:
    """Those of one task, by destination."""

    def __init__(self, action: Action, task: Map, context: Context, execution: Execution, memo: Memo) -> None:
        self._action, self._task, self._context = action, task, context
        self._execution, self._record, self._memo = execution, execution.record, memo
        conditions = (*(each.conditions for each in context.inherited_when), task.get("when"))
        self._conditions = _Conditions([each for written in conditions for each in listed(written)])
        self._shared = Shared(takes_defaults=True)
        self._sources: dict[int, tuple[Text, Text | None]] = {}
        self._texts: dict[tuple[str, str], list[Variant]] = {}  # By path and text.
        self._wanted: frozenset[str] = frozenset()
        self._steps = 0

    def added_to(self, calls: list[ActionCall]) -> list[ActionCall]:
        content = self._action.args.get("content") if isinstance(self._action.args, dict) else None
        is_templated = isinstance(content, str) and is_template(content) and not isinstance(content, Literal)
        if self._action.module != "template" and not is_templated:
            return calls
        changes = [each for call in calls for each in _judged(call.outcomes)]
        if not changes:
            return calls
        first = {each.name: each.content or "" for each in reversed(changes)}
        found: dict[str, tuple[Variant, ...]] = {
            path: (Variant(text, uses_defaults=True),) for path, text in first.items() if self._is_plain(path, text)
        }
        self._wanted = frozenset(first.keys() - found.keys())
        if self._wanted:
            found |= _by_path(self._ways(), self._context)
        return [replace(call, outcomes=tuple(_with(each, found) for each in call.outcomes)) for call in calls]

    def _is_plain(self, path: str, content: str) -> bool:
        """YAML takes any value as Python prints it, so a template without statements has nothing more to show.

        But the task's conditions may rule out the default that it prints.
        """
        if (
            self._action.module != "template"
            or syntax_of(path) != "yaml"
            or not isinstance(content, Text)
            or not content
        ):
            return False
        source = self._record.files.text(content.span(len(content) - 1).path)
        has_statements = "{%" in source or "#jinja2" in source
        return not (content.is_rough or has_statements or self._has_options() or self._conditions.lookup(source))

    def _has_options(self) -> bool:
        return "_string" in str(self._action.args)

    def _ways(self) -> Evaluation:
        """Whatever the enclosing conditions allow. They hold wherever the same variables and files are read."""
        context, record, memo = self._context, self._record, self._memo
        search = search_from(context, record)
        key = (Variants, self._task.span, self._wanted, *map(id, context.module_defaults.values()))
        roots = (context.scope, search, self._conditions)
        if filed := memo.recall(key, prints := memo.fingerprints(*roots)):
            record.files.rely_on(filed[1])
            return from_numbers(filed[0], prints)
        before = record.progress
        with _unrecorded(record), record.files.recording() as file_reads:
            ways = self._explore(Lookups(self._execution, context, search))
            is_pure = record.progress == before
        prints = memo.fingerprints(*roots)
        if is_pure and (reads := memo.describe(self._shared.reads, prints)) is not None:
            memo.file(key, reads, (to_numbers(ways, prints), file_reads))
        return ways

    def _explore(self, lookups: Lookups) -> Evaluation:
        results: list[WorldResult] = []

        # A comma depends on the branches on both its sides. A line of any other file stands alone.
        combinations = limits.VARIANT_COMBINATIONS if "json" in map(syntax_of, self._wanted) else 1

        def visit(world: World) -> None:
            if self._steps > limits.VARIANT_STEPS:
                raise OutOfStepsError
            evaluator = Evaluator(world, lookups, self._shared)
            if way := self._render(evaluator):
                chosen = {key: index for key, index in world.chosen.items() if type(key) is not DefaultRead}
                results.append(WorldResult(way, (), chosen, {}, False, ()))
            self._steps += evaluator.steps

        def give_up() -> None:
            raise OutOfStepsError

        with suppress(OutOfStepsError, limits.LimitError):
            explore(visit, give_up, combinations)
            return Evaluation(results, True, False, frozenset())
        return Evaluation(results, False, False, frozenset())

    def _render(self, evaluator: Evaluator) -> _Way | None:
        context, branch = self._context, Branch()
        args, is_file = Arguments(self._action, context, evaluator), self._action.module == "template"
        path = destination_of(args.text("src"), args.text("dest"))
        if path not in self._wanted:
            return None
        source = self._template(args, evaluator) if is_file else args.written["content"]
        if not source or not (parsed := parse(source, not is_file)) or not self._is_admitted(evaluator, branch, source):
            return None
        branch.conditions.clear()
        start = len(evaluator.world.asked)
        rendered = BranchRenderer(evaluator, context.scope, source, parsed, is_file, branch).render()
        text = as_text(evaluator.data(rendered))
        world = evaluator.world
        if evaluator.impossible:
            return _Way(path, None)
        if not is_file and world.chosen.get("ansible-core"):
            branch.conditions.append("ansible-core is 2.19 or later")
        alike = self._texts.setdefault((path, text), [])
        if not any(each.is_doubtful <= branch.is_doubtful for each in alike):
            self._steps += len(text) // _CHARACTERS_A_STEP
        uses_defaults = any(isinstance(key, DefaultRead) for key, _, _ in world.asked[start:])
        conditions = tuple(dict.fromkeys(branch.conditions))
        alike.append(Variant(alike[0].text if alike else text, conditions, branch.is_doubtful, uses_defaults))
        return _Way(path, alike[-1])

    def _is_admitted(self, evaluator: Evaluator, branch: Branch, source: str) -> bool:
        """A branch that the task's own conditions rule out is never written."""
        conditions = cast("list[str]", evaluator.variable(self._conditions, source))
        return all(
            BranchExpressions(evaluator, self._context.scope, written, branch).test(test)
            for written in conditions
            if (test := parse_condition(unwrapped(written)))
        )

    def _template(self, args: Arguments, evaluator: Evaluator) -> Text | None:
        text = Sources(args, self._context, evaluator, self._record).text(args.text("src"), "templates", None)
        if text and id(text) not in self._sources:
            options = {name: args.text(name) for name in args if name.endswith(("_blocks", "_string"))}
            self._sources[id(text)] = (text, _in_usual_syntax(text, options))
        return self._sources[id(text)][1] if text else None


def _by_path(ways: Evaluation, context: Context) -> dict[str, tuple[Variant, ...]]:
    """Each text once, of those that the enclosing conditions allow."""
    found: dict[str, list[Variant]] = {}
    for result in ways.results:
        path, variant = result.value
        known = found.setdefault(path, [])
        if not variant or not is_allowed(result.chosen, context):
            continue
        if not any(each.text == variant.text and each.is_doubtful <= variant.is_doubtful for each in known):
            known.append(variant)
    rest = () if ways.is_complete else (_UNTRIED,)
    return {path: (*variants, *rest) for path, variants in found.items()}


def _in_usual_syntax(text: Text, options: dict[str, str]) -> Text | None:
    """A template that gives the same text without these options or its `#jinja2:` line. None for other delimiters."""
    if header := _HEADER.match(text):
        options, text = options | dict(_HEADER_OPTION.findall(header[1])), text.cut(header.end())
    if options.keys() - {"lstrip_blocks", "trim_blocks"}:
        return None
    places = [_BEFORE_TAG] if as_flag(options.get("lstrip_blocks", "no")) else []
    places += [] if as_flag(options.get("trim_blocks", "yes")) else [_AFTER_TAG]
    pieces, cursor = [], 0
    for match in re.finditer("|".join(places), text) if places else ():
        pieces.append(Piece(text[cursor : match.start()], text, cursor))
        pieces.append(Piece("" if match[0] else "\n", text, match.start()))
        cursor = match.end()
    return SplicedText([*pieces, Piece(text[cursor:], text, cursor)]) if pieces else text


def _judged(outcomes: Iterable[Outcome]) -> Iterator[Change]:
    for each in outcomes:
        if isinstance(each, Change) and each.verb in (Verb.WRITE, Verb.CREATE) and syntax_of(each.name):
            yield each


def _with(outcome: Outcome, found: dict[str, tuple[Variant, ...]]) -> Outcome:
    for change in _judged([outcome]):
        return replace(change, variants=found.get(change.name) or (_UNTRIED,))
    return outcome


@contextmanager
def _unrecorded(record: Record) -> Iterator[None]:
    """The task's own evaluation has already recorded what its lookups run and which files are missing."""
    lists: tuple[list[Any], ...] = (record.effects, record.problems, record.command_calls)
    sizes, steps = [len(each) for each in lists], record.steps
    try:
        yield
    finally:
        for each, size in zip(lists, sizes, strict=True):
            del each[size:]
        record.steps = steps
