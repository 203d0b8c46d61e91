"""Reads a module's arguments as Ansible does. Where several names are given, they are aliases."""

from collections.abc import Mapping

from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import ModuleCall, as_flag
from hookcheck.model.holes import Hole, is_known


def value(call: ModuleCall, *names: str) -> object:
    return next((given for name in names if (given := call.args.get(name)) is not None), None)


def text(call: ModuleCall, *names: str, default: str = "") -> str:
    given = value(call, *names)
    return default if given is None else as_text(given)


def texts(call: ModuleCall, *names: str) -> list[str]:
    """An argument that is a list, which can also be written with commas."""
    given = value(call, *names)
    if isinstance(given, list | tuple):
        return [as_text(item) for item in given]
    return [item.strip() for item in text(call, *names).split(",") if item]


def path(call: ModuleCall, *names: str) -> str:
    return text(call, *names, default=Hole.UNKNOWN.named(names[0]))


def flag(call: ModuleCall, *names: str, default: bool = False) -> bool | None:
    """None if the value is not known."""
    return as_flag(text(call, *names, default=str(default)))


def state(call: ModuleCall, default: str = "") -> str | None:
    """None if the value is not known."""
    word = text(call, "state", default=default)
    return word.strip() if is_known(word) else None


def as_text(given: object) -> str:
    """A string as it is, with its positions; a mapping or a list as JSON."""
    if isinstance(given, str):
        return given
    if isinstance(given, Mapping | list | tuple):
        import json

        return json.dumps(_with_text_keys(given), ensure_ascii=False, default=str)
    return str(given)


def _with_text_keys(given: object) -> object:
    if isinstance(given, Mapping):
        return {str(key): _with_text_keys(item) for key, item in given.items()}
    return [_with_text_keys(item) for item in given] if isinstance(given, list | tuple) else given


def volatility(*given: object) -> Hazard | None:
    """The hazard of setting something to these values, if any part of them differs on each run."""
    if Hole.VOLATILE.within(as_text(given)):
        return Hazard("sets another value, as this one is random or holds the time")
    return None


def undecided(call: ModuleCall, argument: str = "state") -> Change:
    return Change(Verb.RUN, Resource.CODE, f"the {call.name} module with an unknown `{argument}`")
