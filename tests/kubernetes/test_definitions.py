import pytest

from trees import report_on, write

DSF = """\
helmRepos: {vendor: 'https://charts.example.com'}
namespaces: {shop: }
apps:
  web: {namespace: shop, enabled: true, chart: vendor/web, version: 1.0.0, hooks: {preInstall: crd.yaml}}
"""
VERSION = """\
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {x-kubernetes-int-or-string: true}
            type: {type: array, items: {type: string}}
"""
DEFINITION = f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: widgets.example.com}}
spec:
  group: example.com
  scope: Namespaced
  names: {{plural: widgets, kind: Widget, shortNames: [wg]}}
  versions:
{VERSION}"""
CHANGES = [
    ("name: widgets.", "name: widget.", "the plural and the group"),
    ("example.com", "example", "at least one dot"),
    ("example.com", "shop.k8s.io", "api-approved"),
    ("[wg]", "[WG]", "not a valid name"),
    ("kind: Widget", "kind: My_Widget", "not a valid kind"),
    ("kind: Widget", "kind: Widget, listKind: Widget", "must differ"),
    ("storage: true", "storage: false", "exactly one version"),
    (VERSION, VERSION + VERSION.replace("v1", "v2"), "exactly one version"),
    (VERSION, VERSION + VERSION.replace("storage: true", "storage: false"), "listed twice"),
    ("name: v1", "name: v1.0", "not a valid name"),
    (VERSION, "    - {name: v1, served: true, storage: true}\n", "schema` is required"),
    ("type: object", "type: string", "the root of a schema"),
    ("{type: string}", "{type: str}", "not one of"),
    ("{type: string}", "{description: a}", "type` is required"),
    ("{type: string}", "{$ref: '#/a'}", "cannot use"),
    (", items: {type: string}", "", "items` is required"),
    ("type: array,", "type: array, uniqueItems: true,", "cannot use"),
    ("type: object", "type: object\n          additionalProperties: false", "cannot have both"),
]


def messages(root, text):
    return [each.message for each in report_on(write(root, {"d.yaml": DSF, "crd.yaml": text})).findings]


def test_a_sound_definition(tmp_path):
    assert messages(tmp_path, DEFINITION) == []


@pytest.mark.parametrize(("old", "new", "expected"), CHANGES)
def test_refused_definitions(tmp_path, old, new, expected):
    found = [each for each in messages(tmp_path, DEFINITION.replace(old, new)) if "CustomResourceDefinition `" in each]
    assert len(found) == 1
    assert expected in found[0]
