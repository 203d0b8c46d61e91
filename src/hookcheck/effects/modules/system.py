"""Modules for accounts, packages, scheduled jobs and kernel settings."""

import re
from collections.abc import Iterator

from hookcheck.effects.modules.arguments import flag, path, state, text, texts, undecided, value, volatility
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import ModuleCall, ModuleGrammar, Outcome, RunFile, RunScript

_PACKAGE_MANAGERS = """
apk apt apt_rpm dnf dnf5 flatpak gem homebrew npm opkg package pacman pip pipx pkgng portage rpm_ostree_pkg snap
swupd xbps yum zypper
"""


def _verb(call: ModuleCall) -> Verb:
    wanted = state(call)
    return Verb.CHANGE if wanted is None else Verb.DELETE if wanted in ("absent", "removed") else Verb.CREATE


def _package(call: ModuleCall) -> Iterator[Outcome]:
    for name in texts(call, "name", "pkg", "package", "deb"):
        if call.name == "snap" and state(call) == "disabled":
            yield Change(Verb.DISABLE, Resource.UNIT, name)
        else:
            yield Change(_verb(call), Resource.PACKAGE, name)


def _account(call: ModuleCall) -> Iterator[Outcome]:
    name = text(call, "name", "user")
    password = None if text(call, "update_password") == "on_create" else value(call, "password")
    hazard = volatility(name, password, *(value(call, setting) for setting in ("comment", "expires", "uid", "gid")))
    if flag(call, "generate_ssh_key") and flag(call, "force"):
        hazard = Hazard("replaces the SSH key")
    yield Change(_verb(call), Resource.ACCOUNT, name, hazard=None if state(call) == "absent" else hazard)


def _cron(call: ModuleCall) -> Iterator[Outcome]:
    name = f"cron/{text(call, 'name')}"
    if state(call) == "absent":
        yield Change(Verb.DELETE, Resource.OBJECT, name)
        return
    yield Change(Verb.CREATE, Resource.OBJECT, name, hazard=volatility(call.args))
    if flag(call, "env") or flag(call, "disabled"):
        return
    yield undecided(call) if state(call) is None else RunScript(text(call, "job", "value"), deferred=True)


def _at(call: ModuleCall) -> Iterator[Outcome]:
    if state(call) is None:
        yield undecided(call)
    elif state(call) != "absent":
        hazard = Hazard("schedules the job again") if flag(call, "unique") is False else None
        yield Change(Verb.CREATE, Resource.OBJECT, "at/job", hazard=hazard)
        script = text(call, "script_file")
        yield RunFile(script) if script else RunScript(text(call, "command"), deferred=True)


def _sysctl(call: ModuleCall) -> Iterator[Outcome]:
    removes = re.escape(text(call, "name", "key")) if state(call) == "absent" else ""
    line = "" if state(call) == "absent" else f"{text(call, 'name', 'key')}={text(call, 'value', 'val')}"
    yield Change(Verb.EDIT, Resource.FILE, text(call, "sysctl_file", default="/etc/sysctl.conf"), line, removes=removes)


def _mount(call: ModuleCall) -> Iterator[Outcome]:
    if state(call) not in ("unmounted", "remounted", "ephemeral"):
        entry = " ".join((text(call, "src"), path(call, "path", "name"), text(call, "fstype"), text(call, "opts")))
        content = "" if state(call) in ("absent", "absent_from_fstab") else entry
        removes = "" if content else re.escape(path(call, "path", "name"))
        yield Change(Verb.EDIT, Resource.FILE, text(call, "fstab", default="/etc/fstab"), content, removes=removes)


GRAMMARS: dict[str, ModuleGrammar] = {
    **dict.fromkeys(_PACKAGE_MANAGERS.split(), _package),
    "at": _at,
    "cron": _cron,
    "group": _account,
    "mount": _mount,
    "sysctl": _sysctl,
    "user": _account,
}
