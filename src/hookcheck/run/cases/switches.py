"""Tells, by the usual words, the values that switch a bundle off or make it clean up."""

import re

_UNDOING = frozenset(
    {"absent", "clean", "cleanup", "delete", "dry", "noop", "purge", "remove", "reset", "restore", "revert"}
    | {"rollback", "skip", "teardown", "undo", "uninstall", "wipe"}
)
_OFF = _UNDOING | {"deleted", "disable", "disabled", "off", "purged", "removed", "stopped", "uninstalled"}
_ON = frozenset({"active", "apply", "configure", "enable", "enabled", "install", "manage", "managed"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def is_switch(key: str) -> bool:
    """Whether `true` under this key turns work on."""
    words = _words(key)
    return bool(words) and not _undoes(key) and (words[0] in _ON or words[-1] in _ON)


def is_off(value: object, key: str = "") -> bool:
    if isinstance(value, dict):
        return any(is_off(each, name) for name, each in value.items())
    if _undoes(key):
        return bool(value)
    if isinstance(value, list):
        return any(is_off(each) for each in value if isinstance(each, dict))
    if isinstance(value, str):
        return value.lower() in _OFF
    return value is False and is_switch(key)


def _undoes(key: str) -> bool:
    """`disable_swap` names the work, and `disable` alone the bundle. A name with dots is a program's own setting."""
    return "." not in key and (key.lower() in _OFF or not _UNDOING.isdisjoint(_words(key)))


def _words(key: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(key)]
