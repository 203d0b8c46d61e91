"""Some built-in formats prove that the API is enough. They import from the defining modules, as `api` is above them."""

import ast
from dataclasses import fields
from importlib import import_module
from pathlib import Path

import pytest

from hookcheck import api, formats

PUBLIC_ONLY = ("helm", "manifests")
FOR_EDITORS = ("Format(completer=)", "hookcheck.model.completion.")  # Plugins cannot offer completions.
FORMATS = Path(formats.__file__).parent
EXPORTED = [getattr(api, name) for name in api.__all__]
INTERNAL_KEYWORDS = {
    (kind.__name__, field.name)
    for kind in (api.Format, api.Bundle, api.Problem)
    for field in fields(kind)
    if field.metadata.get("internal")
}


def private_uses(source, package):
    def is_foreign(module):
        return module.split(".")[0] == "hookcheck" and not f"{module}.".startswith(f"hookcheck.formats.{package}.")

    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if is_foreign(alias.name))
        elif isinstance(node, ast.ImportFrom) and is_foreign(node.module or ""):
            for alias in node.names:
                value = getattr(import_module(node.module), alias.name, None)
                if not any(value is each for each in EXPORTED):
                    yield f"{node.module}.{alias.name}"
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            given = {(node.func.id, keyword.arg) for keyword in node.keywords}
            yield from (f"{kind}({name}=)" for kind, name in given & INTERNAL_KEYWORDS)


def test_these_formats_use_only_what_the_api_exports():
    found = [
        f"{path.relative_to(FORMATS)}: {name}"
        for package in PUBLIC_ONLY
        for path in sorted((FORMATS / package).rglob("*.py"))
        for name in private_uses(path.read_text(), package)
        if not name.startswith(FOR_EDITORS)
    ]
    assert not found, "Do without these, or export and document them:\n" + "\n".join(found)


@pytest.mark.parametrize(
    ("source", "private"),
    [
        ("from hookcheck.model.bundle import Manifest", []),
        ("from hookcheck.formats.helm.chart import Chart", []),
        ("from hookcheck.syntax.files import normal", ["hookcheck.syntax.files.normal"]),
        ("from hookcheck.formats.helmsman import FORMAT", ["hookcheck.formats.helmsman.FORMAT"]),
        ("import hookcheck.model.limits", ["hookcheck.model.limits"]),
        ("Format('a', find, load, traits=traits)", ["Format(traits=)"]),
    ],
)
def test_a_private_use_is_told_from_a_public_one(source, private):
    assert list(private_uses(source, "helm")) == private
