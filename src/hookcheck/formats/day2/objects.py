"""A file of `HostOSConfiguration` and `HostOSConfigurationModules` objects."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.day2.configuration import configuration_problems, uses_in
from hookcheck.formats.day2.details import ObjectsDetails
from hookcheck.formats.day2.inventory import ModuleIndex
from hookcheck.formats.day2.module_list import module_list_problems
from hookcheck.kubernetes.objects import written_objects
from hookcheck.model.bundle import Bundle
from hookcheck.model.finding import Problem
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.editing import replace_word
from hookcheck.syntax.files import Files

_API_VERSION = "kaas.mirantis.com/v1alpha1"
_KINDS = {
    "HostOSConfiguration": ("invalid-host-configuration", configuration_problems),
    "HostOSConfigurationModules": ("invalid-module-list", module_list_problems),
}


def load_objects(path: Path, inventory: ModuleIndex, files: Files) -> Bundle:
    try:
        documents = list(written_objects(files.documents(path)))
    except ParseError as error:
        return Bundle(path, "day2", problems=(error.as_problem(),))
    uses = (use for each in documents if each.get("kind") == "HostOSConfiguration" for use in uses_in(each))
    problems = tuple(_problems(documents, inventory, files))
    return Bundle(path, "day2", problems=problems, details=ObjectsDetails(tuple(uses), inventory))


def _problems(documents: list[Map], inventory: ModuleIndex, files: Files) -> Iterator[Problem]:
    for document in documents:
        kind = str(document.get("kind"))
        if kind == "HostOSConfigurationModule":
            span, fixes = document.value_span("kind"), replace_word(document["kind"], kind, f"{kind}s")
            yield Problem("invalid-module-list", f"`{kind}` is not a kind", span, (), f"Write `{kind}s`.", fixes=fixes)
        if kind not in _KINDS:
            continue
        rule, check = _KINDS[kind]
        if (written := document.get("apiVersion", "")) != _API_VERSION:
            message = f"{kind} is not served as `{written}`" if written else "`apiVersion` is missing"
            if str(written).startswith("ipam."):
                message += ", although some pages of the API guide say so"
            span, fixes = document.value_span("apiVersion"), replace_word(written, str(written), _API_VERSION)
            yield Problem(rule, message, span, remedy=f"Write `{_API_VERSION}`.", fixes=fixes)
        yield from check(document, inventory, files)
