"""Global functions and methods."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hookcheck.effects.jinja import operators, strings
from hookcheck.effects.jinja.filters import Arguments, apply, pairs
from hookcheck.effects.jinja.values import Sample, Unknown, computed_from
from hookcheck.model import limits
from hookcheck.model.holes import Hole

if TYPE_CHECKING:
    from hookcheck.effects.jinja.evaluator import Evaluator, Variables


def function(evaluator: Evaluator, variables: Variables, name: str, arguments: Arguments) -> object:
    match name, arguments.positional:
        case "lookup" | "query" | "q", _ if "seed" in arguments.named:  # Random, but the same on each run.
            return computed_from(Hole.UNKNOWN.named("seeded"), arguments.named)
        case "lookup" | "query" | "q", [str(plugin), *terms]:
            found = evaluator.lookup(evaluator, variables, plugin.rpartition(".")[2], terms)
            as_list = name != "lookup" or arguments.named.get("wantlist")
            return found[0] if not as_list and isinstance(found, list) and len(found) == 1 else found
        case "now", _:
            return Unknown(Hole.VOLATILE.named("now"))
        case "dict" | "namespace", []:
            return dict(arguments.named)
        case "range", [*bounds] if 0 < len(bounds) < 3:
            numbers = [bound for bound in bounds if isinstance(bound, int) and abs(bound) <= limits.LOOP_ITEMS // 2]
            if len(numbers) == len(bounds):
                return list(range(*numbers))
    return computed_from(Hole.UNKNOWN.named(name), arguments.positional)


def method(evaluator: Evaluator, owner: object, name: str, arguments: Arguments, may_change: bool) -> object:
    given = arguments.positional
    match owner, name, given:
        case dict(), "get", [key, *fallback]:
            found = evaluator.force(operators.member(evaluator, owner, evaluator.key(key)))
            return apply(evaluator, "default", found, Arguments(fallback or [None], {}))
        case dict(), "items" | "keys" | "values", []:
            entries = [pair if name == "items" else pair[name == "values"] for pair in pairs(owner)]
            return entries if type(owner) is dict else Sample(entries)
        case dict(), "update", [dict() as other] if may_change:
            owner.update(other)
            return None
        case list(), "append" | "extend", [item] if may_change:
            owner.extend([item] if name == "append" else operators.items_of(item))
            operators.bounded(len(owner))
            return None
        case list(), "insert", [int(index), item] if may_change:
            owner.insert(max(-len(owner), min(index, len(owner))), item)
            return None
        case str(), "join", [items]:
            return apply(evaluator, "join", items, Arguments([owner], {}))
        case str(), "format", _:
            return operators.formatted(evaluator, owner, given, "{}")
        case str(), _, _:
            if (result := strings.transform(evaluator, name, owner, list(map(evaluator.settle, given)))) is not None:
                return result
    return computed_from(owner, given)
