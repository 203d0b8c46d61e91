"""Compares the objects of two revisions where the upgrade cannot be run, as when another chart is remote."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from hookcheck.harness.releases import Contents
from hookcheck.kubernetes.objects import Object, dig, entries, is_namespaced, pod_trail, spelt
from hookcheck.kubernetes.references import references_to
from hookcheck.kubernetes.updates import refused_fields
from hookcheck.model.holes import is_known, show
from hookcheck.run.checks.release_upgrade import claims
from hookcheck.run.checks.release_upgrade.immutable import REMEDY, Refused
from hookcheck.run.checks.release_upgrade.inventory import Inventory, inventory
from hookcheck.run.checks.release_upgrade.losses import Losses

_CLAIM = "PersistentVolumeClaim"
_HOLDERS = {"Namespace": "everything in it", "CustomResourceDefinition": "every object of its kind"}
_OFTEN_DERIVED = ("Job", "Secret", "ConfigMap")  # Their names or data.
_DELETES = re.compile(r"(?<![\w-])(?:delete|replace|uninstall)(?![\w-])")


@dataclass(frozen=True, slots=True)
class _Placed:
    content: Object
    release: str
    namespace: str  # Empty for a kind that has none.
    is_helms: bool  # Or else a hook applies it.

    @property
    def kind(self) -> str:
        return str(self.content.get("kind"))

    @property
    def name(self) -> str:
        return str(dig(self.content, "metadata", "name") or "")

    @property
    def key(self) -> tuple[str, str, str, str]:
        group = str(self.content.get("apiVersion")).rpartition("/")[0]
        return group if "." in group else "", self.kind, self.namespace, self.name

    @property
    def is_kept(self) -> bool:
        return bool(dig(self.content, "metadata", "annotations", "helm.sh/resource-policy") == "keep")

    def __str__(self) -> str:
        return show(f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}")


class Comparison:
    """Of the releases that both revisions have. What is not certain is a warning."""

    def __init__(self, old: Mapping[str, Contents], new: Mapping[str, Contents]) -> None:
        self._old, self._new = old, new
        self._before: dict[object, _Placed] = {}
        self._applied: dict[object, _Placed] = {}
        for release, now in new.items():
            then = old.get(release)
            if then:
                self._before |= _placed(release, then, (*then.at_install, *then.at_upgrade))
            self._applied |= _placed(release, now, now.at_upgrade if then else now.at_install)
        self._deleted = {key: each for key, each in self._before.items() if self._is_deleted(each)}
        self._after = {key: each for key, each in self._before.items() if key not in self._deleted} | self._applied

    def add_to(self, losses: Losses) -> None:
        for each, told, remedy, doubt in (*self._refusals(), *self._deletions()):
            if doubt := doubt or self._doubt(each.release, each.kind):
                losses.warnings.append(f"{told}. That is not certain, as {doubt}")
            else:
                losses.failures.append(f"{told}.\n  {remedy}")
        changes = claims.changes(_inventory(self._before.values()), _inventory(self._after.values()))
        losses.add_claims(map(self._weighed, changes))

    def _is_deleted(self, each: _Placed) -> bool:
        is_rendered = self._new[each.release].chart is not None
        return each.is_helms and is_rendered and not each.is_kept and each.key not in self._applied

    def _doubt(self, release: str, kind: str) -> str:
        then, now = self._old.get(release), self._new.get(release)
        if now is None:
            return "its release is not known"
        if then and then.unrendered != now.unrendered:
            return "the two revisions could not be rendered alike"
        if {kind, ""} & now.looked_up:
            return "its chart looks up objects"
        return now.doubt or (then.doubt if then else "")

    def _refusals(self) -> Iterator[tuple[_Placed, str, str, str]]:
        for key, now in self._applied.items():
            then = self._before.get(key)
            if not then or dig(then.content, "spec", "ttlSecondsAfterFinished") is not None:
                continue
            if fields := refused_fields(then.content, now.content):
                doubt = "a hook may delete it first" if self._may_be_cleared(now) else ""
                if now.is_helms and now.kind in _OFTEN_DERIVED and self._new[now.release].may_vary:
                    doubt = "its chart takes values that are drawn or not known"
                yield now, Refused(str(now), tuple(fields)).told, REMEDY, doubt

    def _may_be_cleared(self, each: _Placed) -> bool:
        codes = (c.preparation for key, c in self._new.items() if key == each.release or each.name in c.preparation)
        return any(map(_DELETES.search, codes))

    def _deletions(self) -> Iterator[tuple[_Placed, str, str, str]]:
        added = [each for key, each in self._applied.items() if key not in self._before]
        for each in (each for each in self._deleted.values() if each.kind != _CLAIM and is_known(each.name)):
            doubt = ""
            if any(not is_known(other.name) and other.kind == each.kind for other in added):
                doubt = "the name of a new one is not known"
            if each.kind in _HOLDERS:
                remedy = "Give it `helm.sh/resource-policy: keep` in an earlier upgrade, and delete it by hand."
                yield each, f"{each} is deleted, and with it {_HOLDERS[each.kind]}", remedy, doubt
            elif user := next(self._users(each), ""):
                if any(_may_make(other, each) for other in added) or self._new.keys() - self._old.keys():
                    doubt = "something that is new may make it"
                yield each, f"{each} is deleted, but {user}", "Keep its name, or change that field too.", doubt

    def _users(self, gone: _Placed) -> Iterator[str]:
        if any((each.kind, each.name) == (gone.kind, gone.name) for each in self._after.values()):
            return
        for each in self._applied.values():
            if each.release == gone.release or gone.namespace in ("", each.namespace):
                for trail in references_to(gone.kind, gone.name, each.content):
                    yield f"{each} still names it in `{spelt(trail)}`"

    def _weighed(self, change: claims.ClaimChange) -> claims.ClaimChange:
        doubt = self._doubt(change.release, _CLAIM) or ("" if is_known(change.told) else "a name is not known")
        change = replace(change, claim=show(change.claim), release=show(change.release), told=show(change.told))
        return replace(change, told=f"{change.told}. That is not certain, as {doubt}", remedy="") if doubt else change


def _placed(release: str, contents: Contents, by_hooks: Iterable[Object]) -> dict[object, _Placed]:
    found = (
        _Placed(each, release, _namespace(each, contents.namespace), is_helms)
        for is_helms, objects in ((False, by_hooks), (True, contents.chart or ()))
        for each in objects
    )
    return {each.key: each for each in found if each.name}


def _namespace(item: Object, default: str) -> str:
    return str(dig(item, "metadata", "namespace") or default) if is_namespaced(item) else ""


def _may_make(new: _Placed, gone: _Placed) -> bool:
    """As a SealedSecret or a Certificate makes a Secret."""
    is_custom = bool(new.key[0]) and not new.key[0].endswith(".k8s.io")
    return is_custom and new.kind != gone.kind and gone.name in repr(new.content)


def _inventory(objects: Iterable[_Placed]) -> Inventory:
    return inventory(_as_stored(each) for each in objects if each.kind == _CLAIM or pod_trail(each.content))


def _as_stored(each: _Placed) -> Object:
    namespace, _, name = each.release.partition("/")
    annotations = {"meta.helm.sh/release-namespace": namespace, "meta.helm.sh/release-name": name}
    metadata = {"name": each.name, "namespace": each.namespace, "uid": str(each), "annotations": annotations}
    spec: Any = each.content.get("spec")
    templates = [item for item in entries(spec, "volumeClaimTemplates") if dig(item, "metadata", "name")]
    spec = {**(spec if isinstance(spec, Mapping) else {}), "volumeClaimTemplates": templates}
    return {"kind": each.kind, "metadata": metadata, "spec": spec}
