import datetime
import tomllib
from types import SimpleNamespace

import pytest

from hookcheck.model.bundle import Schema
from hookcheck.model.errors import HookcheckError
from hookcheck.run.cases import values


def requiring(**properties):
    return {"type": "object", "required": list(properties), "properties": properties}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (True, {}),
        ({"properties": {"port": {"default": 80}}}, {}),
        (requiring(port={"type": "integer", "default": 80}), {"port": 80}),
        (requiring(port={"type": "integer", "default": "http", "examples": [443]}), {"port": 443}),
        (requiring(mode={"enum": ["a", "b"], "not": {"const": "a"}}), {"mode": "b"}),
        (requiring(on={"type": "boolean"}, n={"type": "integer", "minimum": 3}), {"on": True, "n": 3}),
        (requiring(hosts={"type": "array", "minItems": 1, "items": {"examples": ["a"]}}), {"hosts": ["a"]}),
        (requiring(hosts={"type": "array", "items": {"examples": ["a"]}}), {"hosts": ["a"]}),
        (requiring(hosts={"type": "array", "items": {"type": "string"}}), {"hosts": []}),
        (requiring(outer=requiring(inner={"const": 1})), {"outer": {"inner": 1}}),
        ({**requiring(a={"$ref": "#/definitions/a"}), "definitions": {"a": {"default": 1}}}, {"a": 1}),
        ({"oneOf": [requiring(url={"type": "string"}), requiring(off={"const": True})]}, {"off": True}),
        ({"minProperties": 1, "properties": {"a": {"type": "string"}, "b": {"default": 2}}}, {"b": 2}),
        ({**requiring(a={"const": 1}), "if": {"required": ["a"]}, "then": requiring(b={"const": 2})}, {"a": 1, "b": 2}),
        ({**requiring(url={"type": "string"}), "examples": [{"url": "x"}]}, {"url": "x"}),
        (requiring(state={"type": "string", "pattern": "absent|present"}), {"state": "present"}),
        (requiring(cpus={"type": "string", "pattern": "^[-0-9, ]+$"}), {"cpus": "1"}),
        (requiring(cpus={"type": "string", "pattern": r"^\d+(-\d+)?(,\d+(-\d+)?)*$"}), {"cpus": "1"}),
        (requiring(size={"type": "string", "pattern": "^[0-9]{1,4}$"}), None),
        (requiring(addresses={"type": "string", "pattern": "^[0-9.,]+$"}), None),
        (requiring(user={"type": "string", "pattern": "^[a-z0-9,]+$"}), None),
        (requiring(url={"type": "string"}), None),
        (requiring(child={"$ref": "#"}), None),
        (False, None),
    ],
)
def test_derives_the_least_values(schema, expected):
    assert values.derive(Schema(schema)) == expected


@pytest.mark.parametrize(("servers", "is_told"), [([], True), (["a"], False)])
def test_an_empty_list_among_derived_values_is_pointed_out(servers, is_told):
    bundle, case = SimpleNamespace(values_schema=Schema(True)), SimpleNamespace(values=None, secret_values=None)
    assert ("an empty list in `servers`" in values.describe_derived(bundle, case, {"servers": servers})) is is_told


def test_a_refusal_names_the_key():
    schema = Schema(requiring(options=requiring(timeout={"type": "integer"})))
    assert "reset.options.timeout" in values.refusal(schema, {"options": {"timeout": "7"}}, "reset")
    assert values.refusal(schema, {"options": {"timeout": 7}}, "reset") == ""


def test_a_toml_date_is_a_string():
    assert values.refusal(Schema(requiring(day={"type": "string"})), {"day": datetime.date(2030, 1, 2)}, "values") == ""


def test_other_documents_are_not_fetched(tmp_path):
    other = tmp_path / "other.json"
    other.write_text("{}")
    with pytest.raises(HookcheckError, match="not followed"):
        values.refusal(Schema({"$ref": other.as_uri()}), {}, "values")


def test_values_are_shown_as_toml():
    given = {"net.core": {"list": [1, 'a "b"', True], "empty": {}}}
    assert tomllib.loads(f"values = {values.as_toml(given)}") == {"values": given}


def optional(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (optional(port={"default": 80, "examples": [8080]}, name={"type": "string"}), {"port": 8080}),
        (optional(hosts={"default": [], "items": {"examples": ["a"]}}), {"hosts": ["a"]}),
        (optional(enabled={"type": "boolean", "default": False}), {"enabled": True}),
        (optional(state={"examples": ["absent", "present"]}, cleanupBefore={"default": True}), {"state": "present"}),
        (optional(disable_swap={"default": True}, disabled={"examples": [True]}), {"disable_swap": True}),
        (
            requiring(state={"enum": ["absent", "present"]}, purge={"type": "boolean"}),
            {"state": "present", "purge": False},
        ),
        (
            optional(log={**optional(on={"const": 1}, to={"default": "x"}), "required": ["on"]}),
            {"log": {"on": 1, "to": "x"}},
        ),
        ({**optional(a={"default": 1}, b={"default": 2}), "not": {"required": ["a", "b"]}}, {"a": 1}),
        (optional(a={"type": "integer", "default": "x"}, b={"default": 2}), {"b": 2}),
        ({**optional(url={"type": "string"}), "examples": [{"url": "x"}]}, {"url": "x"}),
        (optional(options=optional(a={"const": "1"}, b={"const": "2"})), {"options": {"a": "1"}}),
        (optional(options=optional(style={"pattern": "^(menu|hidden)$"})), {"options": {"style": "menu"}}),
        (optional(reset={"const": True}, child={"$ref": "#"}), {}),
    ],
)
def test_adds_what_the_schema_suggests_and_never_what_undoes_the_work(schema, expected):
    assert values.enrich(Schema(schema), values.derive(Schema(schema))) == expected
