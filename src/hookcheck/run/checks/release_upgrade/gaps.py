"""How an upgraded cluster differs from a fresh install.

Much may: install hooks do not fire again, and charts look up or draw values. So a difference fails only if it breaks.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from hookcheck.harness.cluster.access import Object
from hookcheck.harness.state import Difference, Kind
from hookcheck.kubernetes.objects import dig, pod_trail
from hookcheck.run.checks.comparison import Comparison
from hookcheck.run.checks.release_upgrade import objects
from hookcheck.run.checks.release_upgrade.inventory import release_of
from hookcheck.run.checks.wording import names

_NOT_COMPARED = ("Job", "Pod", "PersistentVolume", "Namespace")
_REFERENCES = {  # The key in a Pod's spec, the kind that it names, and the key of the name.
    "configMap": ("ConfigMap", "name"),
    "configMapRef": ("ConfigMap", "name"),
    "configMapKeyRef": ("ConfigMap", "name"),
    "secret": ("Secret", "secretName"),
    "secretRef": ("Secret", "name"),
    "secretKeyRef": ("Secret", "name"),
    "persistentVolumeClaim": ("PersistentVolumeClaim", "claimName"),
}
_DEFINITION_REMEDY = (
    "Helm installs `crds/` only with a new release, and install hooks fire only then. Apply it in an upgrade hook too."
)
_NEED_REMEDY = (
    "An install hook does not fire in an upgrade. Make it in an upgrade hook too, or in the chart's templates."
)


@dataclass(slots=True)
class Gaps:
    failures: list[str] = field(default_factory=list)
    left: list[Difference] = field(default_factory=list)
    missing: list[Difference] = field(default_factory=list)
    different: list[Difference] = field(default_factory=list)

    @property
    def may_be_random(self) -> bool:
        """Whether a second fresh install could explain any of it."""
        return bool(self.failures or self.missing or self.different)

    @property
    def warnings(self) -> list[str]:
        groups = {
            "left from the earlier revision, and not part of a fresh install": self.left,
            "only a fresh install has these, as when an install hook makes them": self.missing,
            "not as in a fresh install, as when an install hook makes them or a chart keeps a value": self.different,
        }
        return [f"{title}: {names(found)}" for title, found in groups.items() if found]


def gaps(found: Comparison, excused_releases: Collection[str], excused_objects: Collection[str]) -> Gaps:
    upgraded, result = objects.made_by(found.tried[-1]), Gaps()
    needs = [(user, *need) for user, item in upgraded.items() for need in _needs(item)]
    for fault in found.faults:
        name = fault.subject.name
        if fault.subject.kind is not Kind.OBJECT or name in excused_objects:
            continue
        wanted, actual = objects.body(fault.before), objects.body(fault.after)
        if (wanted or actual)["kind"] in _NOT_COMPARED or release_of(wanted or actual) in excused_releases:
            continue
        if not wanted:
            result.left.append(fault)
        elif lack := _stale_definition(wanted, actual):
            result.failures.append(f"{name} {lack}.\n  {_DEFINITION_REMEDY}")
        elif lack := _unmet_need(name, wanted, actual, needs):
            result.failures.append(f"{lack}, which only a fresh install has.\n  {_NEED_REMEDY}")
        else:
            (result.different if actual else result.missing).append(fault)
    return result


def _stale_definition(wanted: Object, actual: Object) -> str:
    if wanted["kind"] != "CustomResourceDefinition":
        return ""
    if not actual:
        return "is missing after the upgrade, while a fresh install has it"
    fields = objects.differing_fields(actual.get("spec"), wanted.get("spec"), "spec")
    first = next((each for each in fields if not each.endswith(".description")), "")
    return first and f"keeps its old `{first}` after the upgrade, while a fresh install has the new one"


def _unmet_need(name: str, wanted: Object, actual: Object, needs: Collection[tuple[str, str, str]]) -> str:
    for user, needed, key in needs:
        if needed == name and not actual:
            return f"{user} needs {name}"
        if needed == name and key in wanted.get("data", ()) and key not in actual.get("data", ()):
            return f"{user} needs the key `{key}` of {name}"
    return ""


def _needs(item: Object) -> Iterator[tuple[str, str]]:
    """The objects without which its Pods do not start, each with a key or none."""
    trail = pod_trail(item)
    if trail is None or item["kind"] in _NOT_COMPARED:
        return
    pod, namespace = dig(item, *trail), item["metadata"].get("namespace")
    if account := dig(pod, "serviceAccountName"):
        yield f"ServiceAccount {namespace}/{account}", ""
    for key, reference in _mappings(pod):
        if key in _REFERENCES and not reference.get("optional"):
            kind, name_key = _REFERENCES[key]
            yield f"{kind} {namespace}/{reference.get(name_key) or reference.get('name')}", reference.get("key", "")


def _mappings(value: object, key: str = "") -> Iterator[tuple[str, Object]]:
    if isinstance(value, list):
        for item in value:
            yield from _mappings(item)
    elif isinstance(value, Mapping):
        yield key, value
        for inner, item in value.items():
            yield from _mappings(item, inner)
