"""Losing a key is graver if hooks go with it."""

from hookcheck.formats.helmsman.fields import STAGES


def holds_hooks(value: object, depth: int = 2) -> bool:
    if not isinstance(value, dict) or not depth:
        return False
    return any(key in STAGES or holds_hooks(item, depth - 1) for key, item in value.items())
