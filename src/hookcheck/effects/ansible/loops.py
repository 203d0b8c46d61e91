"""The items of `loop` and `with_*`."""

import ast
from collections.abc import Iterator

from hookcheck.effects.ansible.context import Context
from hookcheck.effects.ansible.explorer import Explorer
from hookcheck.effects.ansible.scope import Layer
from hookcheck.effects.jinja.evaluator import Evaluator, templated
from hookcheck.effects.jinja.memo import Fingerprints
from hookcheck.effects.jinja.operators import iterate
from hookcheck.effects.jinja.values import Sample, Undefined, Unknown
from hookcheck.effects.record import Record
from hookcheck.model import limits
from hookcheck.syntax.data import Map


def loop_keyword(task: Map) -> str | None:
    return next((key for key in task if key == "loop" or str(key).startswith("with_")), None)


def passes(
    task: Map, keyword: str, context: Context, explorer: Explorer, record: Record
) -> Iterator[tuple[Layer, Context]]:
    """Each item that the loop may have, once, as a binding and as the context that holds it."""
    control = task["loop_control"] if isinstance(task.get("loop_control"), dict) else {}

    def read(evaluator: Evaluator) -> object:
        given = evaluator.force(templated(task[keyword], context.scope))
        if keyword == "loop" or isinstance(given, Undefined):
            return _as_literal(given)
        terms = Sample([given]) if isinstance(given, Unknown) else given if isinstance(given, list) else [given]
        return evaluator.lookup(evaluator, context.scope, keyword.removeprefix("with_").rpartition(".")[2], terms)

    survey = explorer.survey(
        context, lambda evaluator: iterate(evaluator, lambda: read(evaluator)), (keyword, task.span)
    )
    lists = [reading.value for reading in survey.readings]
    prints = Fingerprints([context.scope], {})
    distinct = {prints.of(item): item for items in lists for item in items}
    if len(distinct) > limits.LOOP_ITEMS:
        record.unseen(f"the items beyond the first {limits.LOOP_ITEMS} of this loop", context.site)
    site = context.site.under((), len(lists) == 1 and not isinstance(lists[0], Sample))
    for item in list(distinct.values())[: limits.LOOP_ITEMS]:
        binding = {str(control.get("loop_var", "item")): item}
        yield binding, context._replace(site=site, scope=context.scope.binding(binding))


def _as_literal(value: object) -> object:
    """Ansible reads a rendered `[...]` back as a list."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            return ast.literal_eval(value.strip())
        except (ValueError, SyntaxError, TypeError, MemoryError):
            pass
    return value
