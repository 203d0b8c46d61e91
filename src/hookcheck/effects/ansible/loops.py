"""The items of `loop` and `with_*`."""

import ast
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer, WorldResult
from hookcheck.effects.ansible.layers import Layer
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.jinja.memo import ValueKeys
from hookcheck.effects.jinja.operators import iterate
from hookcheck.effects.jinja.values import Guards, Sample, Undefined, Unknown, unknown
from hookcheck.effects.record import Record
from hookcheck.model import limits
from hookcheck.model.effect import Guard, Test
from hookcheck.model.holes import Hole
from hookcheck.syntax.data import Map


class Iteration(NamedTuple):
    variables: Layer
    context: Context
    is_certain: bool = True


def loop_keyword(task: Map) -> str | None:
    return next((key for key in task if key == "loop" or str(key).startswith("with_")), None)


def loop_variables(task: Map) -> set[str]:
    control = _control(task)
    return {str(control.get("loop_var", "item")), str(control.get("index_var")), "ansible_loop"}


def passes(
    task: Map, keyword: str, context: Context, explorer: Explorer, record: Record, *, counts: bool
) -> Iterator[Iteration]:
    """A pass for each item that the loop may have. Equal items take one between them, unless each pass `counts`."""

    def read(evaluator: Evaluator) -> object:
        given = evaluator.force(templated(task[keyword], context.scope))
        if keyword == "loop" or isinstance(given, Undefined):
            return _as_literal(given)
        terms = Sample([given]) if isinstance(given, Unknown) else given if isinstance(given, list) else [given]
        return evaluator.lookup(evaluator, context.scope, keyword.removeprefix("with_").rpartition(".")[2], terms)

    evaluation = explorer.evaluate_cached(
        context, lambda evaluator: iterate(evaluator, lambda: read(evaluator)), (keyword, task.span)
    )
    control = _control(task)
    counts = counts or "index_var" in control or "extended" in control
    items, is_exact = _items(evaluation.results, ValueKeys([context.scope], {}), counts=counts)
    if len(items) > limits.LOOP_ITEMS:
        record.unseen(f"the items beyond the first {limits.LOOP_ITEMS} of this loop", context.site)
    if not evaluation.is_complete:
        record.untried_combinations(context.site)
    is_exact = is_exact and evaluation.is_complete and len(items) <= limits.LOOP_ITEMS
    whole = [item for item, _ in items] if is_exact else None
    for index, (item, guards) in enumerate(items[: limits.LOOP_ITEMS]):
        variables = {str(control.get("loop_var", "item")): item, **_position(control, index, whole)}
        site = context.site.under(guards, is_exact)
        inside = context._replace(site=site, scope=context.scope.with_items(variables))
        if not is_exact:  # That the list holds this item is a condition of its own.
            selector = f"values: item {index} of {task.span.path}:{task.span.line}"
            inside = inside._replace(repeats=True, selectors=inside.selectors | {selector})
        yield Iteration(variables, inside, is_exact)


def _items(
    results: Sequence[WorldResult], prints: ValueKeys, *, counts: bool
) -> tuple[list[tuple[object, Guards]], bool]:
    """The items of all the possible lists, each with its guards, and whether they are the one list that is possible."""
    found: dict[tuple[Hashable, int], tuple[object, Guards]] = {}
    shapes = set()
    for result in results:
        seen: Counter[Hashable] = Counter()
        keys = [prints.of(item) for item in result.value]
        for key, item in zip(keys, result.value, strict=True):
            seen[key] += counts
            guards = result.guards or _listing_guards(item, result.value)
            earlier = found.get((key, seen[key]))
            found[key, seen[key]] = (item, guards if earlier is None or earlier[1] else ())
        shapes.add(None if isinstance(result.value, Sample) else tuple(keys))
    return list(found.values()), len(shapes) == 1 and None not in shapes


def _listing_guards(item: object, items: list[object]) -> Guards:
    """A loop over what a probe has listed makes no pass once the step has done away with it."""
    is_listed = isinstance(items, Sample) and isinstance(item, str) and Hole.PROBED.within(item)
    return (Guard(Test.PROBE),) if is_listed else ()


def _position(control: Layer, index: int, items: list[object] | None) -> dict[str, object]:
    variables: dict[str, object] = {}
    if "index_var" in control:
        variables[str(control["index_var"])] = unknown("index") if items is None else index
    if control.get("extended") is True and items is not None:
        left = len(items) - index
        place = {"index": index + 1, "index0": index, "revindex": left, "revindex0": left - 1, "length": len(items)}
        neighbours = {"previtem": items[index - 1]} if index else {}
        neighbours |= {"nextitem": items[index + 1]} if left > 1 else {}
        variables["ansible_loop"] = {**place, **neighbours, "first": not index, "last": left == 1, "allitems": items}
    elif "extended" in control:
        variables["ansible_loop"] = unknown("ansible_loop")
    return variables


def _control(task: Map) -> Layer:
    return task["loop_control"] if isinstance(task.get("loop_control"), dict) else {}


def _as_literal(value: object) -> object:
    """Ansible reads a rendered `[...]` back as a list."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            return ast.literal_eval(value.strip())
        except (ValueError, SyntaxError, TypeError, MemoryError):
            pass
    return value
