"""`HostOSConfiguration`: which machines get which modules, with which values."""

from collections.abc import Iterator

from hookcheck.formats.day2.details import Use
from hookcheck.formats.day2.fields import field_problems, list_problems, part
from hookcheck.formats.day2.inventory import ModuleIndex
from hookcheck.formats.day2.schema import read_schema, refusals
from hookcheck.formats.day2.versions import precedence, version_problem
from hookcheck.model.bundle import Schema
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.limits import LimitError
from hookcheck.syntax.data import Map, mappings
from hookcheck.syntax.editing import quote_value
from hookcheck.syntax.files import Files

_RULE = "invalid-host-configuration"
_OPTIONAL = ("description", "order", "values", "secretValues", "phase")
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_LAST_ORDER = 1024


def configuration_problems(document: Map, inventory: ModuleIndex, files: Files) -> Iterator[Problem]:
    metadata, spec = part(document, "metadata"), part(document, "spec")
    if not metadata.get("namespace"):
        message = "there is no `namespace`, and only machines in the object's own namespace are matched"
        remedy = "Set `metadata.namespace` to the project that holds the machines."
        yield Problem(_RULE, message, document.key_span("metadata"), remedy=remedy, severity=Severity.WARNING)
    yield from field_problems(_RULE, spec, ("configs",), ("machineSelector", "order"))
    yield from list_problems(_RULE, spec, "configs")
    yield from _selector_problems(spec)
    yield from _order_problems(spec)
    orders = set()
    for config in mappings(spec.get("configs")):
        yield from field_problems(_RULE, config, ("module", "moduleVersion"), _OPTIONAL)
        yield from _order_problems(config)
        if isinstance(order := config.get("order"), int):
            if order in orders:
                message = f"another config has `order: {order}` too, so either may run first"
                remedy = "Give each its own `order`."
                yield Problem(_RULE, message, config.key_span("order"), remedy=remedy, severity=Severity.WARNING)
            orders.add(order)
        if config.get("phase") not in (None, "", "reconfigure"):
            message = f"the phase `{config['phase']}` is not supported"
            yield Problem(_RULE, message, config.value_span("phase"), remedy="Write `phase: reconfigure`.")
        if config.get("secretValues") is not None:
            yield from field_problems(_RULE, part(config, "secretValues"), ("name", "namespace"))
        if config.get("moduleVersion") not in (None, "") and precedence(config["moduleVersion"]) is None:
            yield version_problem(config, "moduleVersion")
        elif not isinstance(config.get("values"), Map | None):
            remedy = "Write the module's input as keys under `values`."
            yield Problem("refused-values", "`values` is not a mapping", config.key_span("values"), remedy=remedy)
    for use in uses_in(document):
        yield from _value_problems(use, inventory, files)


def uses_in(document: Map) -> Iterator[Use]:
    for config in mappings(part(document, "spec").get("configs")):
        name, version = config.get("module"), config.get("moduleVersion")
        if name and precedence(version) and isinstance(config.get("values"), Map | None):
            yield Use(str(name), str(version), config)


def _order_problems(holder: Map) -> Iterator[Problem]:
    order = holder.get("order")
    if order is not None and not (type(order) is int and 1 <= order <= _LAST_ORDER):
        message = f"`order: {holder.written('order')}` is not a whole number from 1 to {_LAST_ORDER}"
        yield Problem(_RULE, message, holder.value_span("order"), remedy="Use a number in that range, or leave it out.")


def _selector_problems(spec: Map) -> Iterator[Problem]:
    selector = part(spec, "machineSelector")
    known = ("matchLabels", "matchExpressions")
    if not any(selector.get(key) for key in known):
        message = "`machineSelector` has no `matchLabels` or `matchExpressions`, and an empty one selects no machines"
        remedy = "Put the labels of the machines under `machineSelector.matchLabels`."
        yield Problem(_RULE, message, spec.key_span("machineSelector"), remedy=remedy)
        return
    yield from field_problems(_RULE, selector, (), known)
    yield from list_problems(_RULE, selector, "matchExpressions")
    labels = part(selector, "matchLabels")
    if selector.get("matchLabels") and not labels:
        yield Problem(_RULE, "`matchLabels` is not a mapping", labels.span, remedy="Write each label as `key: value`.")
    for key in (key for key, value in labels.items() if not isinstance(value, str | None)):
        message = f"the value of the label `{key}` is not a string"
        remedy = f'Quote it: "{labels.written(key)}".'
        yield Problem(_RULE, message, labels.value_span(key), remedy=remedy, fixes=quote_value(labels, key))
    for expression in mappings(selector.get("matchExpressions")):
        operator = expression.get("operator")
        if operator not in _OPERATORS or bool(expression.get("values")) != (operator in _OPERATORS[:2]):
            message = f"this expression with `operator: {operator}` is not valid"
            remedy = "Use `In` or `NotIn` with `values`, or `Exists` or `DoesNotExist` without."
            yield Problem(_RULE, message, expression.key_span("operator"), remedy=remedy)


def _value_problems(use: Use, inventory: ModuleIndex, files: Files) -> Iterator[Problem]:
    name, version, config = use.name, use.version, use.config
    found = inventory.find(name, version, near=config.span.path)
    if found and found.schema and isinstance(schema := read_schema(found.schema, files), Schema):
        values = config.get("values") or {}
        span = config.key_span("values")
        try:
            for cause_text, place in refusals(schema, values, span, partial="secretValues" in config):
                yield Problem("refused-values", f"the schema of {name} {version} refuses {cause_text}", place)
        except LimitError as error:
            message = f"these values were not checked against the schema of {name} {version}: {error}"
            yield Problem("limit-exceeded", message, span)
