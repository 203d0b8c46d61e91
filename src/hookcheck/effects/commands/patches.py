"""Which fields of a Kubernetes object a patch sets or removes, as `Change.parts`."""

from collections.abc import Iterable, Mapping

from hookcheck.model.effect import Hazard

GONE = Hazard("fails, as what the patch removes is gone by then", fails=True, certain=False)
_DEEPEST_FIELD = 6


def fields_of(definition: object, pointer: str = "") -> tuple[str, ...]:
    """JSON pointers to what a definition or a merge patch sets."""
    if not isinstance(definition, Mapping) or not definition or pointer.count("/") == _DEEPEST_FIELD:
        return (f"{pointer}/*",)
    keys = {key: str(key).replace("~", "~0").replace("/", "~1") for key in definition}
    return tuple(field for key, step in keys.items() for field in fields_of(definition[key], f"{pointer}/{step}"))


def weigh_operations(operations: Iterable[tuple[object, str, str]]) -> tuple[Hazard | None, tuple[str, ...]]:
    """For each `op`, `path` and `from` of a JSON patch. The fields are those that it removes, or else that it sets."""
    hazard = None
    written: list[str] = []
    removed: list[str] = []
    for action, pointer, source in operations:
        last = pointer.rpartition("/")[2]
        if action in ("add", "copy") and (last == "-" or last.isdigit()):
            hazard = Hazard("adds the item to the list again")
        elif action in ("add", "copy", "replace"):
            written.append(f"{pointer}/*")
        elif action in ("remove", "move") and f"{pointer}/*" not in written:
            removed.append(source or pointer)
            hazard = hazard or GONE
    return hazard, tuple(removed or written)
