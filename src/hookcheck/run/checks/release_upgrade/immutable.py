"""Names the fields behind a refused update. The API server decides, but for a StatefulSet or a claim it names none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hookcheck.harness.cluster.access import Object
from hookcheck.kubernetes.objects import dig
from hookcheck.kubernetes.quantities import exceeds
from hookcheck.kubernetes.updates import SIZE, immutable_fields
from hookcheck.run.checks.release_upgrade.objects import differing_fields

REMEDY = "Keep the old value, give the object a new name, or delete it in a hook before the upgrade."
_MAX_FIELDS = 4
# As in `Deployment.apps "web" is invalid`, which kubectl words as `The Deployment "web" is invalid`.
_REFUSAL = re.compile(r'(\w+)[\w.]* "([^"]+)" is (invalid|forbidden): ')


@dataclass(frozen=True, slots=True)
class Refused:
    name: str
    fields: tuple[str, ...]  # Empty if no immutable field is known to have changed.
    only_grows: bool = False  # A claim. Whether it may grow depends on the storage class.

    @property
    def told(self) -> str:
        more = len(self.fields) - _MAX_FIELDS
        fields = ", ".join(f"`{each}`" for each in self.fields[:_MAX_FIELDS]) + (f" and {more} more" * (more > 0))
        return f"{self.name}: {fields} cannot be {'made smaller' if self.fields == (SIZE,) else 'changed'}"


def refused(output: str, installed: Mapping[str, Object], wanted: Mapping[str, Object]) -> list[Refused]:
    """The objects that the API server refused in this output. `wanted` has those of a fresh install."""
    found = []
    for said, name in dict.fromkeys((match[1].lower(), match[2]) for match in _REFUSAL.finditer(output)):
        alike = (key for key, each in installed.items() if _is_called(each, said, name) and key in wanted)
        changed = (_refused(key, installed[key], wanted[key]) for key in alike)
        found += [each for each in changed if each.fields] or [Refused(name, ())]
    return found


def _is_called(item: Object, kind_or_plural: str, name: str) -> bool:
    return kind_or_plural.startswith(item["kind"].lower()) and item["metadata"].get("name") == name


def _refused(name: str, old: Object, new: Object) -> Refused:
    fields = tuple(_changed_fields(old, new))
    sizes = (dig(each, *SIZE.split(".")) for each in (new, old))
    return Refused(name, fields, only_grows=fields == (SIZE,) and exceeds(*sizes))


def _changed_fields(old: Object, new: Object) -> Iterator[str]:
    for path in immutable_fields(old):
        yield from differing_fields(dig(old, *path.split(".")), dig(new, *path.split(".")), path)
