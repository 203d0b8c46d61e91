"""The modes that a hook gives to files and directories."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from hookcheck.api import Activity, Effect, Resource, Verb, is_known

_OCTAL = re.compile(r"(?:0o)?[0-7]{1,5}")
_CLAUSE = re.compile(r"([ugoa]*)([-+=])([rwxXst]*)")
_OTHERS = {"r": 4, "x": 1}


class ModeSetting(NamedTuple):
    path: str  # It may be a glob.
    mode: object
    position: int  # Of the effect that sets it.
    effect: Effect
    is_recursive: bool = False

    def applies_to(self, path: str) -> bool:
        is_inside = self.is_recursive and path.startswith(f"{self.path}/")
        return is_inside or self.path == path or ("*" in self.path and fnmatchcase(path, self.path))

    def lets_others(self, permission: str) -> bool | None:
        """None if it leaves that as it was. A mode that is not known counts as private."""
        mode = f"{self.mode:o}" if type(self.mode) is int else str(self.mode).strip()
        if _OCTAL.fullmatch(mode):
            return bool(int(mode[-1]) & _OTHERS[permission])
        verdict = None
        for clause in map(_CLAUSE.fullmatch, mode.split(",")):
            if not clause or not is_known(mode):
                return False
            who, operator, permissions = clause.groups()
            is_named = permission in permissions.lower()
            if (not who or {"o", "a"} & set(who)) and (is_named or operator == "="):
                verdict = is_named and operator != "-"
        return verdict

    @property
    def spelling(self) -> str:
        return f"0{self.mode:o}" if type(self.mode) is int else str(self.mode)


def mode_settings(activity: Activity) -> list[ModeSetting]:
    return sorted((*_by_modules(activity), *_by_commands(activity)), key=lambda setting: setting.position)


def _by_modules(activity: Activity) -> Iterator[ModeSetting]:
    for call in activity.calls:
        for position in call.effects if "mode" in call.args else ():
            if (effect := activity.effects[position]).change.resource is Resource.FILE and not effect.runners:
                path = posixpath.normpath(effect.change.name)
                yield ModeSetting(path, call.args["mode"], position, effect, bool(call.flag("recurse")))


def _by_commands(activity: Activity) -> Iterator[ModeSetting]:
    for position, effect in enumerate(activity.effects):
        if not effect.operands or effect.change.resource is not Resource.FILE or effect.change.verb is Verb.DELETE:
            continue
        name, *args = effect.operands
        mode = None
        if name == "chmod":
            mode = next((word for word in args if not re.fullmatch(r"-[Rvcf]+|--\w*", word)), None)
        elif name in ("install", "mkdir"):
            given = re.search(r"(?:^| )(?:-[A-Za-z]*m ?|--mode[= ])(\S+)", " ".join(args))
            mode = given[1] if given else "0755" if name == "install" else None
        if mode:
            is_recursive = name == "chmod" and ("-R" in args or "--recursive" in args)
            yield ModeSetting(posixpath.normpath(effect.change.name), mode, position, effect, is_recursive)
