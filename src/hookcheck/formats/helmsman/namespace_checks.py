"""What the API server demands of the Namespaces, LimitRanges and ResourceQuotas that Helmsman makes."""

import re
from collections.abc import Iterator
from itertools import combinations

from hookcheck.formats.helmsman.fields import Field, Fields, as_string, invalid_dsf, is_open, value_of
from hookcheck.formats.helmsman.state import DesiredState, Limit, Quotas
from hookcheck.kubernetes import names
from hookcheck.kubernetes.quantities import exceeds
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span
from hookcheck.syntax.data import Map

_LIMIT_TYPES = ("Container", "Pod")
_ASCENDING = ("min", "defaultRequest", "default", "max")
_STANDARD_QUOTA = re.compile(
    r"(?:requests\.|limits\.)?(?:cpu|memory|ephemeral-storage)|(?:requests\.)?hugepages-.*|requests\.storage|pods"
    r"|services(?:\.nodeports|\.loadbalancers)?|secrets|configmaps|persistentvolumeclaims|replicationcontrollers"
    r"|resourcequotas|.+/.+"
)


def namespace_problems(state: DesiredState) -> Iterator[Problem]:
    for name, entry in state.namespace_entries.items():
        yield from _misspelt(names.DNS_LABEL, name, f"the namespace `{entry.name}`", entry.key_span)
        fields = state.namespaces[name]
        for label in _entries(value_of(fields, "labels")):
            subject = f"the label `{label.name}`"
            yield from _misspelt(names.LABEL_KEY, str(label.key), subject, label.key_span)
            yield from _misspelt(names.LABEL_VALUE, label.value, f"the value of {subject}", label.span)
        for each in _entries(value_of(fields, "annotations")):
            yield from _misspelt(names.ANNOTATION_KEY, str(each.key), f"the annotation `{each.name}`", each.key_span)
    for limit in state.limits:
        yield from _limit_problems(limit)
    for quotas in state.quotas:
        yield from _quota_problems(quotas)


def _entries(table: object) -> list[Field]:
    return [Field(table, key, as_string(table, key)) for key in table] if isinstance(table, Map) else []


def _misspelt(spelling: names.Spelling, value: str, subject: str, span: Span) -> Iterator[Problem]:
    if any(spelling.faults((), value)):
        yield invalid_dsf(f"{subject} is not a valid {spelling.what}, so Kubernetes refuses it", span, spelling.allowed)


def _quantity_problems(fields: Fields) -> Iterator[Problem]:
    for each in fields.values():
        yield from _misspelt(names.QUANTITY, each.value, f"`{each.written}`", each.span)


def _limit_problems(limit: Limit) -> Iterator[Problem]:
    kind = value_of(limit.fields, "type", "")
    # One for claims needs a bound on storage, which Helmsman cannot express.
    if kind not in _LIMIT_TYPES and "/" not in kind and not is_open(kind):
        span = limit.fields["type"].span if kind else limit.span
        yield invalid_dsf("the `type` of this limit must be `Container` or `Pod`", span, "Set one of the two.")
    for name, resources in limit.bounds.items():
        yield from _quantity_problems(resources)
        if kind == "Pod" and name.startswith("default") and resources:
            message = f"a limit of type `Pod` cannot have `{name}`"
            yield invalid_dsf(message, limit.fields[name].key_span, "Move it to a limit of type `Container`.")
    for resource in ("cpu", "memory"):
        given = [(name, limit.bounds[name][resource]) for name in _ASCENDING if resource in limit.bounds.get(name, ())]
        for (lower, low), (upper, high) in combinations(given, 2):
            if exceeds(low.value, high.value):
                message = f"the `{lower}` of `{resource}` is above its `{upper}`, so Kubernetes refuses the limit"
                yield invalid_dsf(message, low.span, "Keep min <= defaultRequest <= default <= max.")
                break


def _quota_problems(quotas: Quotas) -> Iterator[Problem]:
    standard = {name: each for name, each in quotas.fields.items() if name != "customQuotas" and each.value}
    yield from _quantity_problems(standard)
    for custom in quotas.custom:
        if not (value_of(custom, "name") and value_of(custom, "value")):
            span = next(iter(custom.values()), quotas.fields["customQuotas"]).key_span
            yield invalid_dsf("a custom quota needs a `name` and a `value`", span, "Set both.")
            continue
        yield from _quantity_problems({"value": custom["value"]})
        if not is_open((name := custom["name"]).value) and not _STANDARD_QUOTA.fullmatch(name.value):
            remedy = "Use a name such as `requests.storage`, or one with a domain, such as `count/jobs.batch`."
            yield invalid_dsf(f"Kubernetes has no quota `{name.written}`", name.span, remedy)
    if quotas.custom and not standard:
        message = "with only `customQuotas`, Helmsman writes a ResourceQuota that is not valid YAML"
        yield invalid_dsf(message, quotas.fields["customQuotas"].key_span, "Set `pods` or another quota too.")
