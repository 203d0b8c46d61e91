"""`HostOSConfigurationModules`: where the platform finds each module."""

import hashlib
import re
from collections.abc import Iterator

from hookcheck.formats.day2.archives import PUBLISHED_NAME
from hookcheck.formats.day2.fields import field_problems, list_problems, part
from hookcheck.formats.day2.inventory import Module, ModuleIndex
from hookcheck.formats.day2.versions import precedence, version_problem
from hookcheck.model import limits
from hookcheck.model.finding import Problem, Severity
from hookcheck.syntax.data import Map, mappings
from hookcheck.syntax.files import Files

_RULE = "invalid-module-list"
_RESERVED = "mcc-modules"
_PROVIDED = (
    "auditd",
    "cpushield",
    "disa_stig",
    "grub_settings",
    "irqbalance",
    "linux_hard_limits",
    "ntp",
    "package",
    "sysctl",
)


def module_list_problems(document: Map, inventory: ModuleIndex, files: Files) -> Iterator[Problem]:
    metadata, spec = part(document, "metadata"), part(document, "spec")
    entries = list(mappings(spec.get("modules")))
    # Mirantis' own indexes have these names, and no `url`.
    is_index = metadata.get("name") in (_RESERVED, f"dev-{_RESERVED}")
    if metadata.get("name") == _RESERVED and any("url" in entry for entry in entries):
        message = f"the name `{_RESERVED}` is reserved, so the platform overwrites this list"
        yield Problem(_RULE, message, metadata.key_span("name"), remedy="Give the object a name of your own.")
    yield from field_problems(_RULE, spec, ("modules",))
    yield from list_problems(_RULE, spec, "modules")
    modules = inventory.around(document.span.path)
    seen = set()
    for entry in entries:
        faults = list(field_problems(_RULE, entry, ("name", "version", "sha256sum"), ("url",)))
        yield from faults
        if any(fault.severity is not Severity.WARNING for fault in faults):
            continue
        label = f"{entry['name']} {entry['version']}"
        if label in seen:
            remedy = "Keep one entry for each version."
            yield Problem(_RULE, f"{label} is listed twice", entry.span, remedy=remedy, severity=Severity.WARNING)
        seen.add(label)
        if not entry.get("url") and not is_index:
            message = f"{label} has no `url`, so it counts as a module that Mirantis provides"
            severity = Severity.WARNING if entry["name"] in _PROVIDED else Severity.ERROR
            yield Problem(_RULE, message, entry.span, remedy="Add the `url` of its archive.", severity=severity)
        elif entry.get("url") and "://" not in str(entry["url"]):
            remedy = "Give the address that the archive is downloaded from."
            yield Problem(_RULE, "`url` is not a URL", entry.value_span("url"), remedy=remedy)
        if precedence(entry["version"]) is None:
            yield version_problem(entry, "version")
        else:
            yield from _archive_problems(entry, modules, files)


def _archive_problems(entry: Map, modules: list[Module], files: Files) -> Iterator[Problem]:
    listed = (str(entry["name"]), str(entry["version"]))
    filename = str(entry.get("url") or "").partition("?")[0].rpartition("/")[2] or "{}-{}.tgz".format(*listed)
    archive = next((each for each in modules if each.is_archive and each.path.name == filename), None)
    if archive:
        held, certain = (archive.metadata.name, archive.metadata.version), True
    else:
        match = re.fullmatch(PUBLISHED_NAME, filename)
        held = (match[1], match[2]) if match else listed
        source = next((each for each in modules if held[0] in (each.metadata.name, each.path.name)), None)
        certain = source is not None and source.metadata.version == held[1]
        held = (source.metadata.name, held[1]) if source and certain else held
    if held != listed:
        message = f"the entry says {' '.join(listed)}, but `{filename}` is {' '.join(held)}"
        span = entry.value_span("name" if held[0] != listed[0] else "version")
        remedy = "Make `name` and `version` equal to those in the archive's `metadata.yaml`."
        yield Problem(_RULE, message, span, remedy=remedy, severity=None if certain else Severity.WARNING)

    value, span = entry["sha256sum"], entry.value_span("sha256sum")
    checksum = value if isinstance(value, str) else entry.written("sha256sum")
    if not re.fullmatch(r"[0-9a-fA-F]{64}", checksum):
        yield Problem("wrong-checksum", "`sha256sum` is not 64 hexadecimal digits", span)
    elif archive and checksum.lower() != (
        actual := hashlib.sha256(files.head(archive.path, limits.ARCHIVE_BYTES)).hexdigest()
    ):
        yield Problem("wrong-checksum", f"`sha256sum` is not that of `{filename}`, which is {actual}", span)
