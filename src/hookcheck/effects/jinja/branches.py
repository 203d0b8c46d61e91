"""Renders one way through a template, where `Renderer` shows all the branches of a file at once.

The first world has the project's own values. The others take another side of a condition, or give a loop no item, one
or two, wherever a deployer can bring that about.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from jinja2 import nodes

from hookcheck.effects.jinja import sequences
from hookcheck.effects.jinja.assumptions import Answer, Assumptions, Question, path_of, paths_in, question_of
from hookcheck.effects.jinja.evaluator import Evaluator, Variables
from hookcheck.effects.jinja.expressions import Expressions
from hookcheck.effects.jinja.parsing import Parsed, names_in, spelling
from hookcheck.effects.jinja.rendering import Renderer
from hookcheck.effects.jinja.schemas import Shape
from hookcheck.effects.jinja.values import DefaultRead, Partial, Sample, Sketch, Truth, Unknown, computed_from, unknown

T = TypeVar("T")
_NEVER_EMPTY = re.compile(r"groups|hostvars|ansible_|play_hosts|range")


class Branch:
    """The way that one world takes."""

    def __init__(self) -> None:
        self.assumptions = Assumptions()
        self.changed: set[str] = set()  # The variables that cannot have their default here.
        self.conditions: list[str] = []  # How it departs from the first world, in words.
        self.is_doubtful = False
        self.selected: set[str] = set()  # The tests that an unknown item of a loop has passed.


class BranchExpressions(Expressions):
    """Every condition is true or false."""

    def __init__(self, evaluator: Evaluator, variables: Variables, source: str, branch: Branch) -> None:
        super().__init__(evaluator, variables, source)
        self._branch = branch
        self._derived: dict[str, set[str]] = {}  # The defaults behind each of the template's own variables.

    def variable(self, name: str) -> object:
        if self.frames.find(name):
            for default in self._derived.get(name, ()):
                self._evaluator.world.pick(DefaultRead(default), 1)
        elif name in self._branch.changed:
            return unknown(name)
        return super().variable(name)

    def derive(self, target: nodes.Node, defaults: set[str]) -> None:
        self._derived |= dict.fromkeys(names_in(target), defaults)

    def reading(self, read: Callable[[], T]) -> tuple[T, set[str]]:
        """What `read` gives, and the defaults that this rests on."""
        asked = self._evaluator.world.asked
        start = len(asked)
        return read(), {key.name for key, _, _ in asked[start:] if isinstance(key, DefaultRead)}

    def test(self, node: nodes.Node) -> Truth:
        evaluate = super().test
        if type(node) in (nodes.And, nodes.Or, nodes.Not):
            return evaluate(node)
        verdict, defaults = self.reading(lambda: evaluate(node))
        is_own = all(self.frames.find(name) for name in names_in(node))
        if isinstance(verdict, bool) and (not defaults or (is_own and "loop" in names_in(node))):
            return verdict
        question, paths = question_of(node), paths_in(node)
        usual = verdict if isinstance(verdict, bool) else None
        sides = [usual is not False, usual is False]
        # A default is defined whatever the deployer does, and a value that is worked out follows what it is made of.
        if usual is not None and (question.kind == "defined" or is_own) and not any("." in path for path in paths):
            sides.pop()
        holds = self.answer(node, question, defaults, sides, usual)
        if holds != sides[0] and paths:
            self._branch.conditions.append(_in_words(paths[0], question, holds))
        if usual is None and holds and question.kind not in ("true", "defined"):
            # Such a test often picks the one item that matters.
            self._branch.is_doubtful |= spelling(node) in self._branch.selected and self._is_about_an_item(node)
            self._branch.selected.add(spelling(node))
        return holds

    def _is_about_an_item(self, node: nodes.Node) -> bool:
        return any(self.frames.find(name) for name in names_in(node))

    def answer(
        self, node: nodes.Node, question: Question, defaults: set[str], sides: list[bool], usual: bool | None
    ) -> bool:
        """One of `sides` that the earlier answers allow."""
        branch, paths = self._branch, paths_in(node)
        roots = {path.partition(".")[0] for path in paths}
        asked = [(path, question) for path in paths]
        asked += [(name, Question(spelling(node), is_indirect=True)) for name in sorted(defaults - roots)]

        subjects = [((path, self.frames.bindings((path.partition(".")[0],))), each) for path, each in asked]
        answers = {side: [Answer(subject, each, side, side == usual) for subject, each in subjects] for side in sides}
        verdicts = {side: branch.assumptions.allow(answers[side]) for side in sides}
        possible = [side for side in sides if verdicts[side] is not False]
        key = (spelling(node), question.kind, self.frames.bindings(names_in(node)), len(possible))
        holds = self._evaluator.world.choose(key, possible or sides[:1])
        branch.is_doubtful |= not verdicts[holds]
        branch.assumptions.add(answers[holds])
        if usual is not None and holds != usual:
            branch.changed |= roots
            for name in filter(self.frames.find, roots):
                self.frames.bind(name, unknown(name))
        return holds


class BranchRenderer(Renderer):
    def __init__(
        self, evaluator: Evaluator, variables: Variables, source: str, parsed: Parsed, is_file: bool, branch: Branch
    ) -> None:
        super().__init__(evaluator, variables, source, parsed, is_file)
        self._way = branch
        self._expressions = self._own = BranchExpressions(evaluator, variables, source, branch)
        self._frames = self._own.frames

    def _run_all(self) -> None:
        self._run(self._parsed.body)  # Each statement rests on what the earlier ones have assumed.

    def _assign(self, node: nodes.Assign) -> None:
        value, defaults = self._own.reading(lambda: self._own.value(node.node))
        self._own.assign(node.target, value)
        self._own.derive(node.target, defaults)

    def _print(self, node: nodes.Node, value: object) -> None:
        super()._print(node, self._plausible(node, value))

    def _plausible(self, node: nodes.Node, value: object) -> object:
        """What to print for a value that is only roughly known, or that is left for the deployer to fill in."""
        evaluator, path = self._evaluator, path_of(node)
        if isinstance(value, Sketch) and evaluator.shared.blended:
            return computed_from(value)
        if path and value in ("", None):
            return unknown(path)
        if isinstance(value, Partial):
            return {unknown("key"): unknown("value")}
        if isinstance(value, Sample) and not all(_may_be_text(item) for item in value):
            return computed_from(value)
        is_plain = type(node) in (nodes.Name, nodes.Getattr)
        is_empty_default = is_plain and value == [] and self._own.reading(lambda: self._own.value(node))[1]
        if path and is_empty_default and evaluator.world.pick(("printed", path), 2):
            self._way.conditions.append(f"`{path}` holds a string")
            return [unknown(path)]
        return value

    def _loop_items(self, loop: nodes.For) -> list[object]:
        expressions = self._own
        items, defaults = expressions.reading(lambda: sequences.elements(self._evaluator, expressions.value(loop.iter)))
        expressions.derive(loop.target, set())
        if defaults or isinstance(items, Sample):
            items = self._resized(loop.iter, items, defaults)
        kept = []
        for item in items:
            with self._frames.inner():
                expressions.assign(loop.target, item)
                if loop.test is None or expressions.test(loop.test):
                    kept.append(item)
        return kept

    def _resized(self, source: nodes.Node, items: list[object], defaults: set[str]) -> list[object]:
        paths, is_open = paths_in(source), isinstance(items, Sample)
        name = paths[0] if paths else "the list"
        sides = [True, False] if items or is_open else [False, True]
        if any(map(_NEVER_EMPTY.match, paths)) or any(isinstance(item, Shape) and item.is_needed for item in items):
            sides = [True]
        question = Question("true") if path_of(source) else Question(spelling(source))
        usual = None if is_open else bool(items)
        if not self._own.answer(source, question, defaults, sides, usual):
            self._way.conditions += [f"`{name}` is empty"] * sides[0]
            return []
        first = items[:1] or [unknown("item")]
        options = [list(items) if len(items) > 1 and not is_open else [*first, unknown("item")], first]
        if len(items) == 1 and not is_open:
            options.reverse()
        chosen = self._evaluator.world.choose(("items", spelling(source)), options)
        if len(chosen) != len(items) or is_open:
            self._way.conditions.append(f"`{name}` has {'one item' if len(chosen) == 1 else 'two items'}")
            size = Answer((name, self._frames.bindings(names_in(source))), Question("size"), True, False)
            self._way.is_doubtful |= not self._way.assumptions.allow([size]) and question.is_understood
            self._way.assumptions.add([size] * question.is_understood)
        return chosen


def _may_be_text(item: object) -> bool:
    """Python prints a list of numbers as JSON does."""
    if isinstance(item, Shape):
        return any(isinstance(each, dict) and each.get("type") in ("string", "object") for each in item.schemas)
    return not isinstance(item, Unknown)


def _in_words(path: str, question: Question, holds: bool) -> str:
    holds = holds != question.is_inverted
    if question.kind == "among":
        return f"`{path}` is {'' if holds else 'not '}" + " or ".join(f"`{each}`" for each in question.constants)
    if question.kind == "defined":
        return f"`{path}` is {'defined' if holds else 'undefined'}"
    if question.kind == "true":
        return f"`{path}` is {'set' if holds else 'false or empty'}"
    return f"the test of `{path}` is {'true' if holds else 'false'}"
