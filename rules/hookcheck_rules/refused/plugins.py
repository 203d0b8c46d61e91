"""Whether the name of a module, a filter, a test or a lookup resolves."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from hookcheck.api import Inspection, Severity
from hookcheck_rules import tables
from hookcheck_rules.refused.own import own_of
from hookcheck_rules.refused.series import Releases, Verdict
from hookcheck_rules.refused.spelling import closest, is_slip, slip_for
from hookcheck_rules.tables import BUILTIN

_USUAL = (BUILTIN, "ansible.posix", "community.general", "community.docker", "community.crypto", "containers.podman")
_SUCCESSORS = {
    "include": "Write `include_tasks`, `import_tasks` or `import_playbook`.",
    "docker_compose": "Use `community.docker.docker_compose_v2`.",
}


class Unresolved(NamedTuple):
    message: str
    remedy: str
    severity: Severity
    meant: str | None = None  # The name to write.


def full_name_of(kind: str, written: str, searched: Sequence[str] = ()) -> str | None:
    """The name in the first collection that has ever had it."""
    collection, _, name = written.replace("ansible.legacy.", f"{BUILTIN}.").rpartition(".")
    for place in [collection] if collection else [*searched, BUILTIN]:
        if any(name in tables.names(place, each) for each in (kind, f"external {kind}", f"removed {kind}")):
            return f"{place}.{name}"
    return None


def home_of(kind: str, full_name: str) -> str:
    """The collection whose version decides what the name means."""
    collection = full_name.rpartition(".")[0]
    return tables.target(kind, full_name, tables.newest(tables.shipping(collection))).rpartition(".")[0]


def having(kind: str, full_name: str, releases: Releases) -> int:
    """The releases in which it resolves. Unless the platform fixes the collections, a deployer may install more."""
    accepting = 0
    for release in tables.each_of(tables.shipping(home_of(kind, full_name))):
        home, _, final = tables.target(kind, full_name, release).rpartition(".")
        external = 0 if releases.platform else tables.names(home, f"external {kind}").get(final, 0)
        accepting |= release & (tables.names(home, kind).get(final, 0) | external)
    return accepting


def unresolved(
    kind: str, written: str, inspection: Inspection, searched: Sequence[str] = (), *, may_be_foreign: bool = True
) -> Unresolved | None:
    """A short name that `may_be_foreign` counts only if it is near a known one."""
    if full_name := full_name_of(kind, written, searched):
        found = _missing(kind, written, full_name, inspection.shared(Releases))
    elif "." in written.removeprefix("ansible.legacy."):
        found = _unknown_in_collection(kind, written, inspection.shared(Releases))
    elif not all(map(tables.shipping, searched)):
        found = None
    else:
        found = _unknown(kind, written, tuple(searched), may_be_foreign=may_be_foreign)
        if found and inspection.bundle.ansible_cores:
            found = found._replace(severity=Severity.ERROR)
    return None if found is None or inspection.shared(own_of).has(kind, written) else found


def _missing(kind: str, written: str, full_name: str, releases: Releases) -> Unresolved | None:
    collection, _, name = full_name.rpartition(".")
    series = releases.of(home_of(kind, full_name))
    if verdict := series.judge(~having(kind, full_name, releases)):
        meant = _meant(kind, name, [collection], series.needed)
        remedy = _SUCCESSORS.get(name) or (f"Did you mean `{meant}`?" if meant else "")
        fault = f"does not exist{verdict.where}" if verdict.where else "has been removed"
        return Unresolved(
            f"the {kind} `{written}` {fault}",
            remedy,
            _severity(verdict, series.collection),
            None if name in _SUCCESSORS else meant,
        )
    pin = series.requirement
    if kind == "module" and pin and pin.project == collection:
        since = tables.pairs(full_name, tables.newest(series.needed), "since").get("")
        if since and pin.ends_before(since):
            message = f"the module `{written}` needs {collection} {since}, and the project asks for `{pin.specifier}`"
            return Unresolved(message, f"Ask for a later release of {collection}.", Severity.ERROR)
    return None


def _unknown_in_collection(kind: str, written: str, releases: Releases) -> Unresolved | None:
    collection, _, name = written.rpartition(".")
    if not tables.shipping(collection):
        homes = [each for each in (*_USUAL, "ansible.utils") if name in tables.names(each, kind)]
        meant = next((each for each in homes if is_slip(collection, each, edits=2)), None)
        message = f"the collection of the {kind} `{written}` is not known"
        full_name = f"{meant}.{name}"
        return Unresolved(message, f"Did you mean `{full_name}`?", Severity.WARNING, full_name) if meant else None
    if kind != "module" and not tables.is_detailed(collection):
        return None
    series = releases.of(collection)
    meant = _elsewhere(kind, name) or _meant(kind, name, [collection], series.needed)
    verdict = Verdict(Severity.ERROR if series.is_exact else Severity.WARNING, "")
    remedy = f"Did you mean `{meant}`?" if meant else ""
    return Unresolved(f"there is no {kind} `{written}`", remedy, _severity(verdict, collection), meant)


@lru_cache(maxsize=1024)  # A project's own modules come here from every playbook that uses them.
def _unknown(kind: str, written: str, searched: tuple[str, ...], *, may_be_foreign: bool) -> Unresolved | None:
    name = written.rpartition(".")[2]
    message = f"Ansible has no {kind} `{written}`"
    if kind == "filter" and name in tables.names(BUILTIN, "test"):
        return Unresolved(message, f"It is a test: write `is {name}`.", Severity.WARNING)
    if full_name := _elsewhere(kind, name):
        message = f"the {kind} `{written}` does not resolve by its short name"
        return Unresolved(message, f"Write `{full_name}`.", Severity.WARNING, full_name)
    if kind == "test" and name in tables.names(BUILTIN, "filter"):
        return Unresolved(message, f"It is a filter: write `| {name}`.", Severity.WARNING)
    meant = _meant(kind, name, [*searched, BUILTIN], -1, edits=2 if may_be_foreign else None)
    if meant is None and kind == "module":  # Such as `systemctl` for `systemd`.
        meant = closest(name, tables.built_in_modules())
    if meant is None and may_be_foreign:
        return None
    short = meant.rpartition(".")[2] if meant else None
    return Unresolved(message, f"Did you mean `{short}`?" if short else "", Severity.WARNING, short)


def _severity(verdict: Verdict, collection: str) -> Severity:
    return verdict.severity if tables.is_detailed(collection) else Severity.WARNING


def _elsewhere(kind: str, name: str) -> str | None:
    """Its full name in a usual collection. A built-in name that only redirects is passed over."""
    for collection in (*_USUAL, "ansible.utils"):
        if tables.newest(tables.shipping(collection)) & tables.names(collection, kind).get(name, 0):
            return tables.target(kind, f"{collection}.{name}", tables.newest(tables.shipping(collection)))
    return None


def _meant(kind: str, name: str, places: Iterable[str], releases: int, edits: int | None = None) -> str | None:
    for place in places:
        known = [each for each, mask in tables.names(place, kind).items() if mask & releases and each != name]
        if meant := closest(name, known) if edits is None else slip_for(name, known, edits):
            return f"{place}.{meant}"
    return None
