"""A bundle's Jinja, with the places where it needs a boolean and the values that its variables are given."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import nodes

from hookcheck.api import (
    Fix,
    Inspection,
    Jinja,
    ParseError,
    Playbook,
    Problem,
    Schema,
    Task,
    TaskFile,
    dig,
    listed,
    make_fix,
)
from hookcheck_rules.ansible.respelling import edits_in
from hookcheck_rules.conditions import values
from hookcheck_rules.conditions.code import outlines
from hookcheck_rules.conditions.schemas import SchemaPart, of_option
from hookcheck_rules.conditions.values import UNKNOWN, Value, filter_name, spelt

_MAY_MATTER = re.compile(r"\b(?:if|ternary|not|in|is|or|and|bool|items|keys|values|update|copy|get|pop|clear)\b|[=<>]")
_BEFORE_2_19 = re.compile(r"<\s*2\.19(?:\.0)?(?![.\d])|<=?\s*2\.1[0-8]\b")
_MOST_DEPTH = 3  # Of variables that are defined by others.


class Parts(NamedTuple):
    all: list[nodes.Node]
    tests: list[nodes.Node]  # What is taken as true or false, with `and`, `or` and `not` opened.
    comparisons: list["Comparison"]
    own_names: set[str]  # Those that the template binds itself.


class Comparison(NamedTuple):
    node: nodes.Node
    subject: nodes.Node
    operator: str  # Jinja's name: `eq`, `ne`, `in`, `notin`, `lt`, `lteq`, `gt` or `gteq`.
    constants: tuple[object, ...]


class Definitions:
    def __init__(self, inspection: Inspection) -> None:
        self.written: dict[str, list[object]] = defaultdict(list)
        self.parsed: dict[str, Jinja] = {}  # By their text.
        self.results: dict[str, list[Task]] = defaultdict(list)
        self.loop_variables: set[str] = set()
        self.schemas: dict[str, Value] = {}
        self.order: dict[int, int] = {}  # By the id of a task's node.
        self._facts: set[str] = set()  # The templates that `set_fact` is given.
        self._set_by_tasks: set[str] = set()
        self._inspection = inspection
        self._values: dict[tuple[str, int], Value] = {}
        self.options: dict[Path, dict[str, Value]] = {}  # By role: those whose choices its `argument_specs` list.
        for hook in inspection.bundle.hooks:
            for name, given in hook.code.variables.items() if isinstance(hook.code, Playbook | TaskFile) else ():
                part = SchemaPart(given.document, (given.document,)) if isinstance(given, Schema) else None
                self.schemas[name] = values.of_schema(part) if part else UNKNOWN
        # A platform that gives a schema also fixes the series of ansible-core, and none has 2.19.
        is_fixed = any(value.schema for value in self.schemas.values())
        self.may_be_recent = not is_fixed and not _excludes_recent_ansible(inspection)

    def add(self, task: Task) -> None:
        self.order[id(task.node)] = len(self.order)
        self.loop_variables |= task.loop_variables
        if task.action and not task.action.module.endswith("_role"):
            self._set_by_tasks |= task.defines
        if task.role and task.role not in self.options:
            self.options[task.role] = _options_of(task.role, self._inspection)
        if isinstance(name := task.node.get("register"), str):
            self.results[name].append(task)
        if task.action and task.action.module == "set_fact":
            raw = task.node.get(task.action.written)
            # Before 2.19, `set_fact` makes a boolean of "false", as `args` does.
            given = raw if isinstance(raw, dict) and self.may_be_recent else task.action.args
            for name, value in given.items():
                self.written[name].append(value)
            self.parsed |= {str(jinja.text): jinja for jinja in task.jinja}
            self._facts.update(str(jinja.text) for jinja in task.jinja)

    def value(self, name: str, task: Task | None, depth: int = 0) -> Value:
        if name in self.loop_variables:
            return self._item(name, task, depth) if task else UNKNOWN
        if tasks := self.results.get(name):
            position = self.order[id(task.node)] if task else -1
            earlier = [each for each in tasks if self.order[id(each.node)] <= position]
            result = Value(frozenset([values.MAPPING]), task=(earlier or tasks)[-1])
            return UNKNOWN if name in self.written else result
        option = self.options[task.role].get(name) if task and task.role else None
        if option and name not in self._set_by_tasks:
            return option
        if (name, depth) not in self._values:
            self._values[name, depth] = self._of_variable(name, depth)
        return self._values[name, depth]

    def _of_variable(self, name: str, depth: int) -> Value:
        if written := [*self.written.get(name, ()), *self._inspection.inventory_values(name)]:
            if not any(map(values.is_template, written)):
                return values.of_data(written)
            return values.either([self._of_written(each, depth) for each in written])
        if name.startswith("ansible_"):
            facts = Value(is_fact=True)
            return facts if name == "ansible_facts" else values.member(facts, name.removeprefix("ansible_"))
        return self.schemas.get(name, UNKNOWN)

    def _of_written(self, written: object, depth: int) -> Value:
        if not values.is_template(written):
            return values.of_data([written])
        jinja = self.parsed.get(str(written))
        if not jinja or depth >= _MOST_DEPTH or not (expression := sole_expression(jinja)):
            return Value(samples=(written,))
        found = values.value_of(expression, lambda name: self.value(name, None, depth + 1))
        if found.task and found.path == ("stdout",):
            return found
        # Before 2.19 a template gives text, and Ansible reads `False` and lists back from it.
        if found.schema and found.types <= {values.STRING, values.LIST, values.MAPPING, values.BOOLEAN}:
            return replace(found, samples=()) if written in self._facts else found
        samples = tuple(each for each in found.samples if each != "False" and written not in self._facts)
        return Value(found.types if found.is_a(values.LIST) else frozenset(), True, samples)

    def _item(self, name: str, task: Task, depth: int) -> Value:
        control = task.node.get("loop_control")
        own = control.get("loop_var", "item") if isinstance(control, dict) else "item"
        loop = next((task.node[key] for key in ("loop", "with_items", "with_list") if key in task.node), None)
        if name != own or loop is None or depth:
            return UNKNOWN
        if isinstance(loop, list):
            return values.of_data(loop)
        expression = next((sole_expression(jinja) for jinja in task.jinja if jinja.text == loop), None)
        return values.item(values.value_of(expression, lambda each: self.value(each, task, depth + 1)))


def _options_of(role: Path, inspection: Inspection) -> dict[str, Value]:
    """Only of a role with one entry point, as another may allow other choices."""
    files = inspection.project.files
    path = files.first_file(role / "meta" / f"argument_specs.{suffix}" for suffix in ("yml", "yaml"))
    try:
        entries = dig(files.yaml(path), "argument_specs") if path else None
    except ParseError:
        return {}
    if not isinstance(entries, dict) or list(entries) != ["main"]:
        return {}
    schemas = of_option(entries["main"]).get("properties", {})
    return {name: values.of_schema(SchemaPart(each, (each,))) for name, each in schemas.items() if each}


class Expression(NamedTuple):
    """A condition, a templated value or a template file."""

    jinja: Jinja
    parts: Parts
    task: Task | None
    definitions: Definitions

    def value(self, node: nodes.Node | None) -> Value:
        return values.value_of(node, self._variable)

    def problem(
        self, rule: str, message: str, node: nodes.Node, remedy: str = "", fixes: tuple[Fix, ...] = ()
    ) -> Problem:
        word = re.search(r"\w+", spelt(node))
        return Problem(rule, message, self.jinja.span(node.lineno, word[0] if word else ""), remedy=remedy, fixes=fixes)

    def filtered(self, node: nodes.Node, filters: str) -> tuple[Fix, ...]:
        """Adds `filters` after a variable, if the expression names it only once."""
        name = spelt(node)
        edits = edits_in(self.jinja, rf"(?<![\w.]){re.escape(name)}(?![\w.\[(])(?P<old>)", f" {filters}")
        return make_fix(f"Add `{filters}`", *edits) if len(edits) == 1 and re.match(r"[\w.]+(?:\[.*\])?$", name) else ()

    @property
    def is_wrapped(self) -> bool:
        """Whether it is a condition in braces, whose result Ansible evaluates in its turn."""
        return self.jinja.is_condition and values.is_template(self.jinja.text)

    def _variable(self, name: str) -> Value:
        if name not in self.parts.own_names:
            return self.definitions.value(name, self.task)
        bindings = [node for node in self.parts.all if _binds(node, name)]
        match bindings:
            case [nodes.For(target=nodes.Name(), iter=source)]:
                return values.item(values.value_of(source, self._outer_variable))
            case [nodes.Assign(target=nodes.Name(), node=source)]:
                return replace(values.value_of(source, self._outer_variable), is_setting=True)
        return UNKNOWN

    def _outer_variable(self, name: str) -> Value:
        return UNKNOWN if name in self.parts.own_names else self.definitions.value(name, self.task)


def expressions(inspection: Inspection) -> list[Expression]:
    """For `inspection.shared`."""
    definitions = Definitions(inspection)
    written: list[tuple[Jinja, Task | None]] = []
    for outline in outlines(inspection):
        for task in (*outline.tasks, *outline.handlers):
            if id(task.node) not in definitions.order:
                definitions.add(task)
                written += ((jinja, task) for jinja in task.jinja)
        for name, given in outline.values.items():
            definitions.written[name] += given
        for variable in outline.templated:
            for jinja in variable.jinja:
                definitions.parsed[str(jinja.text)] = jinja
                written.append((jinja, None))
    return [
        Expression(jinja, _parts(id(tree), tree, jinja.is_condition), task, definitions)
        for jinja, task in written
        if (jinja.is_condition or _MAY_MATTER.search(jinja.text)) and (tree := jinja.tree)
    ]


def written_conditions(task: Task) -> Iterator[tuple[str, object]]:
    """Each of a task's own conditions, after its keyword."""
    for keyword in ("when", "until", "failed_when", "changed_when"):
        yield from ((keyword, each) for each in listed(task.node.get(keyword)))
    if task.action and task.action.module == "assert":
        yield from (("that", each) for each in listed(task.action.args.get("that")))


def sole_expression(jinja: Jinja) -> nodes.Node | None:
    return _sole(jinja.tree)


def comparison(node: nodes.Node | None) -> Comparison | None:
    """`node`, if it compares something with constants."""
    match node:
        case nodes.Compare(expr=nodes.Const(), ops=[nodes.Operand(expr=nodes.Const())]):
            return None
        case nodes.Compare(expr=nodes.Const(value=constant), ops=[nodes.Operand(op="eq" | "ne" as op, expr=subject)]):
            return Comparison(node, subject, op, (constant,))
        case nodes.Compare(expr=subject, ops=[nodes.Operand(op="in" | "notin" as op, expr=members)]):
            items = members.items if isinstance(members, nodes.List | nodes.Tuple) else []
            constants = tuple(each.value for each in items if isinstance(each, nodes.Const))
            return Comparison(node, subject, op, constants) if items and len(constants) == len(items) else None
        case nodes.Compare(expr=subject, ops=[nodes.Operand(op=op, expr=nodes.Const(value=constant))]):
            return Comparison(node, subject, op, (constant,))
        case nodes.Test(node=subject, name="eq" | "equalto" | "ne" as name, args=[nodes.Const(value=constant)]):
            return Comparison(node, subject, "ne" if name == "ne" else "eq", (constant,))
    return None


def _excludes_recent_ansible(inspection: Inspection) -> bool:
    files, path = inspection.project.files, inspection.project.config.directory / "meta" / "runtime.yml"
    try:
        return files.is_file(path) and bool(_BEFORE_2_19.search(str(dig(files.yaml(path), "requires_ansible"))))
    except ParseError:
        return False


def _sole(tree: nodes.Template | None) -> nodes.Node | None:
    match tree and tree.body:
        case [nodes.Output(nodes=printed)]:
            kept = [each for each in printed if not isinstance(each, nodes.TemplateData) or each.data.strip()]
            return kept[0] if len(kept) == 1 and not isinstance(kept[0], nodes.TemplateData) else None
    return None


@lru_cache(maxsize=4096)
def _parts(_identity: int, tree: nodes.Template, is_condition: bool) -> Parts:
    """Trees that are equal may differ in their lines, hence `_identity`."""
    found = list(tree.find_all(nodes.Node))
    pending: list[nodes.Node | None] = [_sole(tree)] if is_condition else []
    for node in found:
        if isinstance(node, nodes.If | nodes.CondExpr | nodes.For):
            pending.append(node.test)
        elif isinstance(node, nodes.Not) or (isinstance(node, nodes.Filter) and filter_name(node) == "ternary"):
            pending.append(node.node)
    tests = {}
    while pending:
        test = pending.pop()
        if isinstance(test, nodes.And | nodes.Or):
            pending += (test.left, test.right)
        elif test and not isinstance(test, nodes.Not):
            tests[id(test)] = test
    own_names = {node.name for node in found if isinstance(node, nodes.Name) and node.ctx != "load"}
    own_names |= {node.target for node in found if isinstance(node, nodes.Import)}
    comparisons = (comparison(node) for node in found if isinstance(node, nodes.Compare | nodes.Test))
    return Parts(found, list(tests.values()), list(filter(None, comparisons)), own_names)


def _binds(node: nodes.Node, name: str) -> bool:
    if not isinstance(node, nodes.For | nodes.Assign | nodes.AssignBlock | nodes.Macro | nodes.With):
        return False
    if isinstance(node, nodes.Macro | nodes.With):
        targets: list[nodes.Node] = list(node.args if isinstance(node, nodes.Macro) else node.targets)
    else:
        targets = [node.target, *node.target.find_all(nodes.Name)]
    return any(isinstance(target, nodes.Name) and target.name == name for target in targets)
