"""`surface.txt` lists what plugins may rely on. A line there is kept for good; a new name adds a line."""

import dataclasses
import inspect
import re
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import get_args

from hookcheck import api, hookspecs
from hookcheck.harness.state import Entry, Subject
from hookcheck.harness.third_party import ThirdParty
from hookcheck.model.settings import Case, Config, Protected
from hookcheck.model.verdict import CheckStatus
from hookcheck.syntax.files import Files

PINNED = Path(__file__).with_name("surface.txt")
RELEASED = Path(__file__).with_name("released_surface.txt")  # As it was first published. It is never edited.
# Through `Project.files`.
FILES_MEMBERS = ("is_file", "is_dir", "children", "text", "yaml", "documents", "json", "content", "mount")
INTERNAL = {
    *("Map.duplicates", "Map.end", "Map.places", "Map.source", "Map.start"),  # How a mapping keeps its positions.
    *("Outline[6]", "Project.root", "Read.given", "Rule.applies_to", "Text.extent"),  # Only lint itself uses these.
    *("Round[0]", "Round.tasks", "Trace.of"),  # Their types are private.
}
# Of these classes, only the members listed here are public.
PARTLY_PUBLIC = {
    "CheckContext": ("schedule",),
    "Platform": (
        *("node", "own_files", "runs_on_node"),
        *("is_run", "needs_cluster", "obstacle", "stand_ins", "install", "begin", "fire", "has_nested_hooks"),
    ),
    "ClusterPlatform": ("ignores", "workstation"),
    "Workloads": ("dead_end", "lacks", "fault", "evidence"),
    "Workspace": ("copy_to", "in_node", "as_written"),
    "Workstation": ("run", "run_unless", "read", "write", "load_images", "make_namespace", "following", "workloads"),
}


def surface():
    for name in api.__all__:
        yield from described(name, getattr(api, name))
    for name in FILES_MEMBERS:
        yield from described(f"Project.files.{name}", getattr(Files, name))
    for name in ("cases_of", "declared"):
        yield from described(f"Project.config.{name}", getattr(Config, name))
    yield from described("Activity.protected", Protected)
    yield from described("Difference.subject", Subject)
    yield from described("Difference.after", Entry)
    yield from members("CheckResult.outcome", CheckStatus)
    yield from attributes("Case", Case(Path()), ("name", "values"))
    bundle = api.Bundle(Path(), "any", (), ())
    yield from attributes("Inspection", api.Inspection(bundle, None), ("bundle", "project", "activities"))
    yield from attributes("Platform", ThirdParty(bundle, None), ("bundle", "project", "case"))
    for name, hook in vars(hookspecs).items():
        if name.startswith("hookcheck_"):
            yield from described(f"hook {name}", hook)


def attributes(name, instance, public):
    return (f"{name}.{attribute}" for attribute in public if hasattr(instance, attribute))


def described(name, value):
    if inspect.isfunction(value):
        yield f"{name}{inspect.signature(value)}"
    elif isinstance(value, UnionType):
        yield from (f"{name} may be {member.__name__}" for member in get_args(value))
    elif inspect.isclass(value):
        yield f"class {name}({', '.join(base.__name__ for base in value.__bases__)})"
        yield from members(name, value)
    else:
        yield name


def members(name, cls):
    if issubclass(cls, Enum):
        yield from (f"{name}.{member.name} = {member.value!a}" for member in cls)
    fields = {field.name: field for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
    for position, parameter in enumerate(inspect.signature(cls).parameters.values() if fields else ()):
        if not (parameter.name in fields and fields[parameter.name].metadata.get("internal")):
            yield re.sub(r"<function .*>", "a function", f"{name}[{position}] {parameter}")
    for attribute, member in vars(cls).items():
        if name in PARTLY_PUBLIC and attribute not in PARTLY_PUBLIC[name]:
            continue
        own_constructor = attribute == "__init__" and issubclass(cls, Exception)
        if own_constructor or not (attribute.startswith("_") or attribute in fields or type(member) is cls):
            yield from described(f"{name}.{attribute}", getattr(member, "__func__", member))


def test_the_public_surface_is_the_pinned_one():
    # Without module paths, which are private and differ between versions of Python.
    found = [re.sub(r"\b(?:hookcheck|collections|typing|pathlib|contextlib)(?:\.[a-z_]+)*\.", "", x) for x in surface()]
    found = [line for line in found if re.split(r"[ (]", line)[0] not in INTERNAL]
    pinned = PINNED.read_text().splitlines()
    broken = [line for line in pinned if line not in found]
    assert not broken, "Removed or changed, which breaks plugins:\n" + "\n".join(broken)
    added = [line for line in found if line not in pinned]
    assert not added, f"If this is to be kept for good, add it to {PINNED.name}:\n" + "\n".join(added)


def test_no_released_line_is_lost():
    released = RELEASED.read_text().splitlines()
    assert released
    assert not set(released) - set(PINNED.read_text().splitlines())
