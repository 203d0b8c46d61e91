"""The files of sysctl.d, modules-load.d, modprobe.d and limits.d."""

import re
from collections.abc import Iterator

from hookcheck.model.holes import fill, is_known, show
from hookcheck.syntax.configuration.fault import FileFault
from hookcheck.syntax.configuration.lines import JOINED, settings, starts_source_line

_MODPROBE_COMMANDS = {"alias": 3, "blacklist": 2, "install": 3, "options": 3, "remove": 3, "softdep": 3, "weakdep": 3}
_LIMITS = """
as chroot core cpu data fsize locks maxlogins maxsyslogins memlock msgqueue nice nofile nonewprivs nproc priority rss
rtprio rttime sigpending stack
"""
_SECOND_KEY = re.compile(r"(?:net|vm|fs|kernel|user)\.[\w.-]+ *=")
_QUOTED_LENGTH = 80


def faults(syntax: str, text: str) -> Iterator[FileFault]:
    judge = {"sysctl": _sysctl, "modules": _module, "modprobe": _modprobe, "limits": _limit}[syntax]
    for offset, line in settings(text, "#;", continued=syntax == "modprobe"):
        quoted = show(line)[:_QUOTED_LENGTH]
        if syntax == "modules" and any(
            starts_source_line(text, offset + at) for at in range(1, len(quoted))[: len(line) - 1]
        ):
            yield FileFault(JOINED, offset)
        elif complaint := judge(line):
            yield FileFault(f"has the line `{quoted}`, {complaint}", offset)


def _sysctl(line: str) -> str | None:
    key, equals, value = (part.strip() for part in line.partition("="))
    if line.startswith("sysctl "):
        return "which is a command and not `key = value`"
    if not equals:
        return "which is not `key = value`" if is_known(line) and not line.startswith("-") else None
    if is_known(key) and not re.fullmatch(r"""[^\s"']+[./][^\s"']+""", key):
        return "whose key is not the name of a kernel parameter"
    if _SECOND_KEY.search(value):
        return "which holds two settings"
    if re.search(r"\s#", value):
        return "whose comment is passed to the kernel as part of the value"
    if re.fullmatch(r"""(["']).*\1""", value):
        return "whose quotes are passed to the kernel as part of the value"
    return None


def _module(line: str) -> str | None:
    words = fill(line, "").split()
    if words[:1] in (["modprobe"], ["insmod"], ["options"], ["install"], ["blacklist"]):
        return "which is a command and not a module's name"
    if "#" in line and is_known(line.partition("#")[0]):
        return "whose comment is taken for part of the module's name"
    if len(words) > 1 or re.search(r"""["',=]|\.ko$""", "".join(words)):
        return "which is not just the name of one module"
    return None


def _modprobe(line: str) -> str | None:
    words = line.split()
    if is_known(words[0]) and words[0] not in _MODPROBE_COMMANDS:
        return "which does not start with a command such as `options` or `blacklist`"
    if is_known(line) and len(words) < _MODPROBE_COMMANDS[words[0]]:
        return "which is incomplete"
    return None


def _limit(line: str) -> str | None:
    words = line.partition("#")[0].lower().split()
    if not is_known(line) or words[1:] == ["-"]:
        return None
    if len(words) < 4 or words[1] not in ("soft", "hard", "-") or words[2] not in _LIMITS.split():
        return "which is not `domain type item value`"
    return None
