"""A file of `HostOSConfiguration` and `HostOSConfigurationModules` objects."""

from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.day2.configuration import configuration_problems
from hookcheck.formats.day2.inventory import Inventory
from hookcheck.formats.day2.module_list import module_list_problems
from hookcheck.kubernetes.objects import written_objects
from hookcheck.model.finding import Problem
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files

_API_VERSION = "kaas.mirantis.com/v1alpha1"
_KINDS = {
    "HostOSConfiguration": ("invalid-host-configuration", configuration_problems),
    "HostOSConfigurationModules": ("invalid-module-list", module_list_problems),
}


def object_problems(path: Path, inventory: Inventory, files: Files) -> Iterator[Problem]:
    try:
        documents = files.documents(path)
    except ParseError as error:
        yield error.as_problem()
        return
    for document in written_objects(documents):
        kind = str(document.get("kind"))
        if kind == "HostOSConfigurationModule":
            remedy = f"Write `{kind}s`."
            yield Problem("invalid-module-list", f"`{kind}` is not a kind", document.value_span("kind"), remedy=remedy)
        if kind not in _KINDS:
            continue
        rule, check = _KINDS[kind]
        if (written := document.get("apiVersion", "")) != _API_VERSION:
            message = f"{kind} is not served as `{written}`" if written else "`apiVersion` is missing"
            if str(written).startswith("ipam."):
                message += ", although some pages of the API guide say so"
            yield Problem(rule, message, document.value_span("apiVersion"), remedy=f"Write `{_API_VERSION}`.")
        yield from check(document, inventory, files)
