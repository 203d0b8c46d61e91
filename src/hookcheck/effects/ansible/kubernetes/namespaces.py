"""A run that ends by deleting a namespace leaves nothing of what it did there, so a second run starts afresh."""

from collections import defaultdict
from dataclasses import dataclass, replace

from hookcheck.effects.calls import TaskCall
from hookcheck.kubernetes.objects import dig
from hookcheck.model.effect import Effect, Resource
from hookcheck.model.holes import Hole

_GENERATED = Hole.VOLATILE.named("namespace")


@dataclass(frozen=True, slots=True)
class NamespaceUse:
    inside: str = ""  # The one namespace that a task works in.
    deleted: tuple[str, ...] = ()


def footprint_of(request: TaskCall) -> NamespaceUse:
    namespaces = [each for each in request.objects if each.get("kind") == "Namespace"]
    names = [dig(each, "metadata", "name") for each in namespaces]
    if request.state == "absent":
        deleted = [name for name in names if isinstance(name, str)]
        # A generated name can only come from a registered result.
        return NamespaceUse(deleted=(*deleted, *(_GENERATED for name in deleted if Hole.PROBED.within(name))))
    places = {str(name or _GENERATED) for name in names}
    places |= {str(dig(each, "metadata", "namespace") or "") for each in request.objects if each not in namespaces}
    if not request.objects:
        return NamespaceUse(str(request.args.get("namespace", "")))
    return NamespaceUse(places.pop() if len(places) == 1 else "")


class Namespaces:
    def __init__(self, effects: list[Effect]) -> None:
        self._effects = effects
        self._indexes: dict[str, list[int]] = defaultdict(list)

    def note(self, footprint: NamespaceUse, start: int, *, certain: bool) -> None:
        """The task's own effects are those from `start` on."""
        if footprint.inside:
            self._indexes[footprint.inside] += range(start, len(self._effects))
        for name in footprint.deleted if certain else ():
            for index in self._indexes.pop(name, ()):
                if (effect := self._effects[index]).change.resource is Resource.OBJECT:
                    self._effects[index] = replace(effect, change=replace(effect.change, hazard=None))
