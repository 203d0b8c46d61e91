import pytest

from hookcheck.syntax.references import referred

ROOT = {"a/b": 1, "a~b": 2, "a b": 3, "allOf": [4, 5]}


@pytest.mark.parametrize(
    ("reference", "expected"),
    [("#", ROOT), ("#/a~1b", 1), ("#/a~0b", 2), ("#/a%20b", 3), ("#/allOf/1", 5)],
)
def test_a_local_pointer_is_followed(reference, expected):
    assert referred({"$ref": reference}, ROOT) == expected


@pytest.mark.parametrize("reference", ["#/b", "#/allOf/2", "#/allOf/x", "#anchor", "other.json#/allOf", 1, None])
def test_anything_else_leads_nowhere(reference):
    assert referred({"$ref": reference}, ROOT) is None
