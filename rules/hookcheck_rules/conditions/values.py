"""What an expression may be, from the definitions of its variables as they are written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from jinja2 import nodes

from hookcheck.api import Task
from hookcheck_rules.conditions.schemas import SchemaPart

STRING, NUMBER, BOOLEAN, LIST, MAPPING = "string", "number", "boolean", "array", "object"
DEFAULTS = ("default", "d")
_TYPES = ((bool, BOOLEAN), (int, NUMBER), (float, NUMBER), (str, STRING), (list, LIST), (dict, MAPPING))
_FILTERS = {
    **dict.fromkeys(("int", "float", "length", "count"), NUMBER),
    **dict.fromkeys(("string", "lower", "upper", "trim", "join", "replace", "regex_replace", "b64decode"), STRING),
    **dict.fromkeys(("list", "map", "select", "reject", "selectattr", "rejectattr", "split", "regex_findall"), LIST),
    **dict.fromkeys(("intersect", "difference", "union", "unique", "sort", "flatten", "dict2items"), LIST),
    "bool": BOOLEAN,
}
_RESULT = {
    **dict.fromkeys(("stdout", "stderr", "stat.mode", "status.ActiveState"), STRING),
    **dict.fromkeys(("stdout_lines", "stderr_lines", "results", "resources", "files"), LIST),
    **dict.fromkeys(("changed", "failed", "stat.exists", "stat.isdir", "stat.islnk"), BOOLEAN),
    "rc": NUMBER,
    "stat": MAPPING,
}
_TEXT_FACTS = frozenset(
    {"distribution", "distribution_version", "distribution_major_version", "os_family", "architecture", "kernel"}
)


@dataclass(frozen=True, slots=True)
class Value:
    types: frozenset[str] = frozenset()  # Empty: any.
    is_setting: bool = False  # A variable of the project, to which a deployer may give another type.
    samples: tuple[object, ...] = ()  # Some of what it may be.
    schema: SchemaPart | None = None
    default: tuple[object, ...] = ()  # What `default` adds to the values of the schema.
    task: Task | None = None  # It is this task's result, or a part of that.
    path: tuple[str, ...] = ()  # Within the result, or within the gathered facts.
    is_fact: bool = False

    def is_a(self, kind: str) -> bool:
        return self.types == {kind}


UNKNOWN = Value()


def type_of(data: object) -> str:
    for kind, name in _TYPES:
        if isinstance(data, kind):
            return name
    return "null"


def is_template(data: object) -> bool:
    return isinstance(data, str) and ("{{" in data or "{%" in data)


def of_data(data: Iterable[object]) -> Value:
    samples = tuple(data)
    is_open = any(each is None or is_template(each) for each in samples)
    return Value(frozenset() if is_open else frozenset(map(type_of, samples)), True, samples)


def of_schema(part: SchemaPart) -> Value:
    types = frozenset(map(type_of, part.choices)) or part.types
    return Value(types, samples=(*part.choices, *part.defaults), schema=part)


def either(values: list[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    types = [value.types for value in values]
    samples = tuple(sample for value in values for sample in value.samples)
    return Value(frozenset[str]().union(*types) if all(types) else frozenset(), True, samples)


def member(value: Value, key: str) -> Value:
    if value.schema:
        return of_schema(value.schema.child(key))
    path = (*value.path, key)
    if value.task:
        kind = _RESULT.get(".".join(path))
        return Value(frozenset([kind] if kind else ()), task=value.task, path=path)
    if value.is_fact:
        return Value(frozenset([STRING] if len(path) == 1 and key in _TEXT_FACTS else ()), path=path, is_fact=True)
    found = of_data(each[key] for each in value.samples if isinstance(each, dict) and key in each)
    return found if value.types else replace(found, types=frozenset())


def item(value: Value) -> Value:
    if value.schema:
        return of_schema(value.schema.item())
    if value.task and value.path == ("results",):
        return Value(frozenset([MAPPING]), task=value.task)
    found = of_data(entry for each in value.samples if isinstance(each, list) for entry in each)
    return found if value.types else replace(found, types=frozenset())


def filter_name(node: nodes.Filter | nodes.Test) -> str:
    return node.name.removeprefix("ansible.builtin.")


def value_of(node: nodes.Node | None, variable: Callable[[str], Value]) -> Value:
    match node:
        case nodes.Const(value=constant):
            return Value(frozenset([type_of(constant)]), samples=(constant,))
        case nodes.List(items=items):
            return Value(frozenset([LIST]), samples=() if items else ([],))
        case nodes.Dict(items=[]):
            return Value(frozenset([MAPPING]), samples=({},))
        case nodes.Name(name=name):
            return variable(name)
        case nodes.Getattr(node=inner, attr=key) | nodes.Getitem(node=inner, arg=nodes.Const(value=str(key))):
            return member(value_of(inner, variable), key)
        case nodes.Call(node=nodes.Getattr(node=inner, attr="get"), args=[nodes.Const(value=str(key)), *rest]):
            found = member(value_of(inner, variable), key)
            return _defaulted(found, value_of(rest[0] if rest else nodes.Const(None), variable))
        case nodes.CondExpr(expr1=first, expr2=second):
            return either([value_of(first, variable), value_of(second, variable)])
        case nodes.Filter():
            return _filtered(node, variable)
    return UNKNOWN


def _filtered(node: nodes.Filter, variable: Callable[[str], Value]) -> Value:
    name = filter_name(node)
    if name in DEFAULTS and node.args:
        return _defaulted(value_of(node.node, variable), value_of(node.args[0], variable))
    if name == "ternary" and node.args:
        return either([value_of(each, variable) for each in node.args])
    if name in ("string", "lower", "trim"):
        inner = value_of(node.node, variable)
        samples = tuple(str(each).lower() for each in inner.samples if isinstance(each, bool | str))
        is_same = inner.schema and inner.is_a(STRING) and samples == inner.samples
        schema = inner.schema if is_same else None
        return Value(frozenset([STRING]), False, samples, schema, inner.default, inner.task, inner.path)
    if name == "int" and (inner := value_of(node.node, variable)).schema and inner.is_a(NUMBER):
        return inner
    return Value(frozenset([_FILTERS[name]])) if name in _FILTERS else UNKNOWN


def _defaulted(value: Value, default: Value) -> Value:
    if not default.samples:
        return Value(samples=value.samples)
    types = value.types | default.types if value.types and default.types else frozenset()
    samples = (*value.samples, *default.samples)
    return replace(value, types=types, samples=samples, default=(*value.default, *default.samples))


def spelt(node: nodes.Node | None) -> str:
    """A short form of an expression, for messages."""
    match node:
        case nodes.Const(value=constant):
            return repr(constant).lower() if isinstance(constant, bool) else repr(constant)
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=nodes.Filter() as inner, attr=key):
            return f"({spelt(inner)}).{key}"
        case nodes.Getattr(node=inner, attr=key):
            return f"{spelt(inner)}.{key}"
        case nodes.Getitem(node=inner, arg=key):
            return f"{spelt(inner)}[{spelt(key)}]"
        case nodes.Filter(node=inner, name=name):
            return spelt(inner) if name in DEFAULTS else f"{spelt(inner)} | {name}"
        case nodes.Call(node=inner, args=args):
            return f"{spelt(inner)}({', '.join(map(spelt, args))})"
        case nodes.List(items=items) | nodes.Tuple(items=items):
            return f"[{', '.join(map(spelt, items))}]"
    return "..."
