"""Works out which files complete each other, where no command line says so."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hookcheck.formats.helmsman.recognition import is_dsf, top_level
from hookcheck.syntax.data import listed
from hookcheck.syntax.files import Files

Need = tuple[str, str]  # What is needed, and of which app, namespace or repository.
_ANY_APP = ("apps", "")
_REQUIRED = ("chart", "version", "namespace")
_FARTHEST = 4  # Steps from one directory to another.


@dataclass(frozen=True, slots=True)
class Fragment:
    """What one file adds to the desired state, and what it counts on."""

    path: Path
    apps: frozenset[str]
    gives: frozenset[Need]
    uses: frozenset[Need]
    amends: frozenset[str]  # The apps that it only changes.

    def has(self, kind: str) -> bool:
        return any(each == kind for each, _ in self.gives)

    @property
    def stands_alone(self) -> bool:
        return bool(self.apps) and not self.amends and self.has("declared")


def fragment_of(path: Path, files: Files) -> Fragment:
    top = top_level(path, files)
    if not top and is_dsf(path, files):  # It does not parse, which is all that there is to say.
        return Fragment(path, frozenset(), frozenset(), frozenset(), frozenset())
    apps = {
        name: {key.lower(): value for key, value in _table(app).items()}
        for name, app in _table(top.get("apps")).items()
    }
    gives = {(key, name) for name, app in apps.items() for key in _REQUIRED if app.get(key) is not None}
    gives |= {("declared", name) for name in _table(top.get("namespaces"))}
    repositories = [*_table(top.get("helmrepos")), *listed(top.get("preconfiguredhelmrepos"))]
    gives |= {("repository", str(name)) for name in repositories}
    uses = {_ANY_APP, ("declared", ""), *((key, name) for name in apps for key in _REQUIRED)}
    for app in apps.values():
        namespace, (repository, slash, _) = app.get("namespace"), str(app.get("chart")).partition("/")
        if isinstance(namespace, str) and namespace != "kube-system" and not _is_open(namespace):
            uses.add(("declared", namespace))
        if slash and repository[:1].isalpha() and ":" not in repository and not files.is_dir(path.parent / repository):
            uses.add(("repository", repository))
    amends = {name for name, app in apps.items() if "chart" not in app or not app.keys() & {"namespace", "enabled"}}
    gives |= {_ANY_APP} if apps.keys() - amends else set()
    gives |= {("declared", "")} if _table(top.get("namespaces")) else set()
    return Fragment(path, frozenset(apps), frozenset(gives), frozenset(uses), frozenset(amends))


def needs(merged: Sequence[Fragment]) -> set[Need]:
    """What these files lack when they are merged."""
    given = {need for each in merged for need in each.gives}
    is_any_declared = any(kind == "declared" and _is_open(name) for kind, name in given)
    wanted = {need for each in merged for need in each.uses}
    return {need for need in wanted - given if not (is_any_declared and need[0] == "declared")}


def completed(start: Fragment, others: Iterable[Fragment]) -> list[Fragment]:
    """`start` with the files nearby that supply what it lacks, in the order in which they have to be merged."""
    merged = [start]
    near = [each for each in others if each != start and distance(start.path, each.path) <= _FARTHEST]
    while lacking := needs(merged):
        offers = [each for each in near if each not in merged and _may_complete(each, merged, lacking)]
        if not offers:
            break
        merged.insert(0, min(offers, key=lambda each: _preference(each, merged, lacking)))
    return sorted(merged, key=_layer)


def distance(one: Path, other: Path) -> int:
    return len(Path(os.path.relpath(one.parent, other.parent)).parts)


def _may_complete(offer: Fragment, merged: Sequence[Fragment], lacking: set[Need]) -> bool:
    """A file of another environment, or of another project, would hide what this one really lacks."""
    start, supplied = merged[-1], offer.gives & lacking
    is_named = any(name for _, name in supplied)
    if offer.amends:  # An overlay of another kind, such as that of a stage below that of a region.
        is_peer = offer.path.parent == start.path.parent or offer.path.name == start.path.name
        return bool(start.amends and supplied) and not is_peer and not any(each.has("declared") for each in merged)
    if _ANY_APP in supplied or any(kind == "chart" for kind, _ in supplied):
        if not start.apps and not start.path.is_relative_to(offer.path.parent):
            return any(name for _, name in needs([offer]) & start.gives) or not start.gives
        return bool(needs([offer])) or not _is_damaged_peer(start, offer)
    if offer.apps:
        is_rival = any(each.stands_alone or each.apps & offer.apps for each in merged)
        return (
            is_named
            and not is_rival
            and start.path.is_relative_to(offer.path.parent)
            and offer.path.name != start.path.name
        )
    has_own_namespaces = any(each.has("declared") and (each.amends or not each.apps) for each in merged)
    return any(kind == "repository" for kind, _ in supplied) or (bool(supplied) and not has_own_namespaces)


def _is_damaged_peer(start: Fragment, whole: Fragment) -> bool:
    """Whether it is a whole DSF too, which has lost a `chart` or its `apps`. No overlay repeats all the rest."""
    if not start.has("declared") or any(kind not in ("chart", "apps") for kind, _ in needs([start])):
        return False
    is_twin = start.path.name == whole.path.name and not start.path.is_relative_to(whole.path.parent)
    return start.has("repository") or bool(start.apps - start.amends) or is_twin


def _preference(offer: Fragment, merged: Sequence[Fragment], lacking: set[Need]) -> tuple[object, ...]:
    start = merged[-1]
    charts = sum(kind == "chart" for kind, _ in offer.gives & lacking)
    is_above = start.path.is_relative_to(offer.path.parent)
    closeness = (not is_above, distance(start.path, offer.path))
    return not charts, closeness, -charts, -len(offer.gives & lacking), -len(offer.uses & start.gives), offer.path


def _layer(fragment: Fragment) -> int:
    """A repository must be known before the chart that is from it, and an overlay comes last."""
    if fragment.amends:
        return 3
    return 0 if fragment.has("repository") else 1 if fragment.apps else 2


def _is_open(name: str) -> bool:
    """In a file that parses only when its variables are filled in, each is a `0`."""
    return "$" in name or name == "0"


def _table(value: object) -> Mapping[str, object]:
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else {}
