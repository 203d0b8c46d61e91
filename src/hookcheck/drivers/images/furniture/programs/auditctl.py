#!/usr/bin/python3 -IB
"""Stands in for auditctl. libaudit's own tables judge each rule, and a file holds what the kernel would.

It runs in the node, with the node's Python and only the standard library.
"""

from __future__ import annotations

import ctypes
import getopt
import grp
import json
import os
import pwd
import re
import sys
from contextlib import suppress
from pathlib import Path

STATE = Path("/run/hookcheck/stand-ins/audit.json")
OPTIONS = "hicslDvte:f:r:b:a:A:d:S:F:C:m:R:w:W:k:p:q:"
LONG_OPTIONS = ["loginuid-immutable", "backlog_wait_time=", "reset-lost", "reset_backlog_wait_time_actual", "signal="]
SETTINGS = {
    "-e": "enabled",
    "-f": "failure",
    "-r": "rate_limit",
    "-b": "backlog_limit",
    "--backlog_wait_time": "backlog_wait_time",
}
AT_BOOT = {"enabled": 0, "failure": 1, "rate_limit": 0, "backlog_limit": 64, "lost": 0, "backlog_wait_time": 15000}
ACTIONS = {"always", "never"}
LISTS = {"exit", "task", "user", "exclude", "filesystem", "io_uring"}
UNSET = ("-1", "unset", "4294967295")
LOCKED = 2
IMMUTABLE = "The audit system is in immutable mode, no rule changes allowed"


class RefusedError(Exception):
    pass


def look_up(table: str, name: str, *more: int) -> int:
    return int(getattr(ctypes.CDLL("libaudit.so.1"), f"audit_{table}")(name.encode(), *more))


def checked_field(text: str) -> str:
    """The field as `auditctl -l` prints it."""
    parts = re.fullmatch(r"(\w+)(!=|>=|<=|&=|[=<>&])(.+)", text)
    if not parts:
        raise RefusedError(f"-F missing operation or value for {text}")
    name, operator, value = parts.groups()
    if look_up("name_to_field", name) < 0:
        raise RefusedError(f"-F unknown field: {name}")
    is_number = re.fullmatch(r"-?\d+|0x[0-9a-fA-F]+", value)
    if name.endswith(("uid", "gid")) and value in UNSET:
        value = "-1"
    elif name.endswith(("uid", "gid")) and not is_number:
        try:
            value = str(pwd.getpwnam(value).pw_uid if name.endswith("uid") else grp.getgrnam(value).gr_gid)
        except KeyError:
            raise RefusedError(f"Unknown user or group: {value}") from None
    elif name == "exit" and not is_number and not look_up("name_to_errno", value.lstrip("-")):
        raise RefusedError(f"-F unknown errno: {value}")
    elif name == "msgtype" and not is_number and look_up("name_to_msg_type", value) < 0:
        raise RefusedError(f"-F unknown message type: {value}")
    elif name == "arch" and look_up("determine_machine", value) < 0:
        raise RefusedError(f"-F unknown architecture: {value}")
    elif name == "perm":
        value = checked_permissions(value)
    elif name in ("path", "dir"):
        value = checked_path(value)
    return f"{name}{operator}{value}"


def checked_permissions(letters: str) -> str:
    if set(letters.lower()) - set("rwxa"):
        raise RefusedError(f"Permission {letters} isn't supported")
    return "".join(letter for letter in "rwxa" if letter in letters.lower())


def checked_path(path: str) -> str:
    if not path.startswith("/"):
        raise RefusedError(f"The path must start with '/': {path}")
    if not Path(path).parent.is_dir():
        raise RefusedError("Error sending add rule data request (No such file or directory)")
    return path.rstrip("/") or "/"


def watch(path: str, options: list[tuple[str, str]]) -> str:
    permissions = checked_permissions(dict(options).get("-p", "rwxa"))
    keys = [f"-k {value}" for flag, value in options if flag == "-k"]
    return " ".join([f"-w {checked_path(path)} -p {permissions}", *keys])


def rule(where: str, options: list[tuple[str, str]]) -> str:
    words = set(where.split(","))
    if len(words) != 2 or not (words & ACTIONS and words & LISTS):
        raise RefusedError(f"Append rule - bad keyword {where}")
    machine = look_up("determine_machine", os.uname().machine)
    architecture, fields, keys = [], [], []
    calls: dict[str, int] = {}
    for flag, value in options:
        if flag == "-S":
            for name in value.split(","):
                calls[name] = 0 if name == "all" or name.isdigit() else look_up("name_to_syscall", name, machine)
                if calls[name] < 0:
                    raise RefusedError(f"Syscall name unknown: {name}")
        elif flag == "-k" or (flag == "-F" and value.startswith("key=")):
            keys.append(f"-F key={value if flag == '-k' else value.partition('=')[2]}")
        elif flag == "-F" and value.startswith("arch="):
            architecture = [f"-F {checked_field(value)}"]
            machine = look_up("determine_machine", value.partition("=")[2])
        elif flag in ("-F", "-p"):
            fields.append(f"-F {checked_field(value if flag == '-F' else f'perm={value}')}")
        elif flag == "-C":
            if any(look_up("name_to_field", name) < 0 for name in re.split("!?=", value)):
                raise RefusedError(f"-C unknown field: {value}")
            fields.append(f"-C {value}")
    named = [f"-S {','.join(sorted(calls, key=calls.__getitem__)) or 'all'}"] if "exit" in words else []
    return " ".join([f"-a {min(words & ACTIONS)},{min(words & LISTS)}", *architecture, *named, *fields, *keys])


class Audit:
    def __init__(self) -> None:
        saved = json.loads(STATE.read_text()) if STATE.exists() else {}
        self.settings: dict[str, int] = saved.get("settings", dict(AT_BOOT))
        self.rules: list[str] = saved.get("rules", [])
        self.on_error = ""  # -i ignores errors in a file, and -c goes on after them.

    def save(self) -> None:
        STATE.parent.mkdir(parents=True, exist_ok=True)
        STATE.write_text(json.dumps({"settings": self.settings, "rules": self.rules}))

    def run(self, arguments: list[str]) -> None:
        try:
            options, rest = getopt.gnu_getopt(arguments, OPTIONS, LONG_OPTIONS)
        except getopt.GetoptError as error:
            raise RefusedError(error.msg) from None
        if rest or not options:
            raise RefusedError("parameter passed without an option given")
        key = dict(options).get("-k")
        selected = [each for each in self.rules if key is None or {key, f"key={key}"} & set(each.split())]
        for flag, value in options:
            if flag == "-s":
                self.print_status()
            elif flag == "-l":
                print("\n".join(selected) or "No rules")
            elif flag == "-R":
                self.load(value)
            elif flag in ("-i", "-c"):
                self.on_error = flag
            elif flag in ("-D", "-w", "-W", "-a", "-A", "-d", *SETTINGS) and self.settings["enabled"] == LOCKED:
                raise RefusedError(IMMUTABLE)
            elif flag == "-D":
                self.rules = [each for each in self.rules if each not in selected]
            elif flag in SETTINGS:
                if not value.isdigit() or (flag in ("-e", "-f") and int(value) > LOCKED):
                    raise RefusedError(f"{flag} does not take the value {value}")
                self.settings[SETTINGS[flag]] = int(value)
            elif flag in ("-w", "-W", "-a", "-A", "-d"):
                self.change(flag, watch(value, options) if flag in ("-w", "-W") else rule(value, options))

    def change(self, flag: str, text: str) -> None:
        if flag in ("-W", "-d"):
            if text not in self.rules:
                raise RefusedError("Error sending delete rule data request (No rule matches)")
            self.rules.remove(text)
        elif text in self.rules:
            raise RefusedError("Error sending add rule data request (Rule exists)")
        else:
            self.rules.insert(0 if flag == "-A" else len(self.rules), text)

    def load(self, path: str) -> None:
        if self.settings["enabled"] == LOCKED:
            print(IMMUTABLE, file=sys.stderr)
            return
        has_failed = False
        for number, line in enumerate(Path(path).read_text(errors="replace").splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                self.run(line.split())
            except RefusedError as error:
                message = f"{error}\nThere was an error in line {number} of {path}"
                if not self.on_error:
                    raise RefusedError(message) from None
                print(message, file=sys.stderr)
                has_failed = self.on_error == "-c"
        if has_failed:
            raise RefusedError(f"There were errors in {path}")

    def print_status(self) -> None:
        pid = 0
        with suppress(OSError, ValueError):
            pid = int(Path("/run/auditd.pid").read_text())
        for name, value in {**self.settings, "pid": pid}.items():
            print(name, value)


def main(arguments: list[str]) -> str | None:
    """Returns what went wrong."""
    if arguments in (["-v"], ["-h"]):
        os.execv("/usr/libexec/hookcheck/real/auditctl", ["auditctl", *arguments])
    if os.geteuid():
        return "You must be root to run this program."
    audit = Audit()
    try:
        if arguments == ["--daemon-started"]:
            audit.settings["enabled"] = audit.settings["enabled"] or 1
        else:
            audit.run(arguments)
    except (RefusedError, OSError) as error:
        return str(error)
    finally:
        audit.save()
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
