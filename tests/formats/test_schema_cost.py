"""A recursive schema gives a true result or says that it could not."""

import json

import pytest

from hookcheck.formats.day2.schema import refusals
from hookcheck.loading.schema_cost import errors_of, work_for
from hookcheck.model import limits
from hookcheck.model.bundle import Schema
from hookcheck.model.source import Span
from trees import METADATA, play, report_on, write

TREE = {
    "oneOf": [
        {"type": "object", "required": ["kind"], "properties": {"kind": {"const": kind}, "next": {"$ref": "#"}}}
        for kind in "abc"
    ]
}


def chain(depth, leaf):
    return {"kind": leaf} if depth == 0 else {"kind": "a", "next": chain(depth - 1, leaf)}


class Refusing:
    """A validator that only has the cheap answer."""

    def is_valid(self, _):
        return False


def test_the_work_is_counted_without_being_done():
    work = work_for(TREE, chain(40, "a"))
    assert work.checks > 3**40
    assert work.distinct < 500


@pytest.mark.parametrize("depth", [12, 40])
def test_the_errors_of_a_deep_wrong_leaf_are_not_asked_for(depth):
    with pytest.raises(limits.LimitError):
        errors_of(Refusing(), TREE, chain(depth, "wrong"))


@pytest.mark.parametrize(("depth", "leaf", "count"), [(12, "b", 0), (3, "wrong", 1)])
def test_a_true_result_where_it_is_cheap(tmp_path, depth, leaf, count):
    assert len(list(refusals(Schema(TREE), chain(depth, leaf), Span(tmp_path), partial=False))) == count


def test_many_values_are_no_recursion(tmp_path):
    schema = Schema({"items": {"properties": {"port": {"type": "integer"}}}})
    values = [*({"port": number} for number in range(20_000)), {"port": "ssh"}]
    assert len(list(refusals(schema, values, Span(tmp_path), partial=False))) == 1


def module(schema, tasks):
    metadata = f"{METADATA}valuesJsonSchema: schema.json\n"
    return {"m/metadata.yaml": metadata, "m/schema.json": json.dumps(schema), "m/main.yaml": play(tasks)}


def test_lint_says_that_the_values_were_not_checked(tmp_path):
    config = {"module": "demo", "moduleVersion": "1.0.0", "values": chain(8, "wrong")}
    document = (
        "apiVersion: kaas.mirantis.com/v1alpha1\nkind: HostOSConfiguration\nmetadata: {name: a, namespace: b}\n"
        f"spec:\n  machineSelector: {{matchLabels: {{a: b}}}}\n  configs: [{json.dumps(config)}]\n"
    )
    findings = report_on(write(tmp_path, module(TREE, "- ping:") | {"hoc.yaml": document})).findings
    assert [each.span.path.name for each in findings if each.rule == "limit-exceeded"] == ["hoc.yaml"]


def test_a_reference_into_a_list_is_followed(tmp_path):
    closed = {"properties": {"port": {}}, "required": ["port"], "additionalProperties": False}
    schema = {"definitions": {"any": {"anyOf": [closed]}}, "properties": {"a": {"$ref": "#/definitions/any/anyOf/0"}}}
    findings = report_on(write(tmp_path, module(schema, "- debug: {msg: '{{ values.a.prot | default(1) }}'}"))).findings
    assert ["values.a.prot" in each.message for each in findings if each.rule == "undeclared-value"] == [True]
