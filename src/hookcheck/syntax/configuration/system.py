"""Crontabs, sshd's and systemd's settings, udev rules and /etc/hosts. Only for real files, which have no holes."""

import ipaddress
import re
from collections.abc import Iterator

from hookcheck.syntax.configuration import sshd
from hookcheck.syntax.configuration.fault import FileFault
from hookcheck.syntax.configuration.lines import settings

_SYNTAXES = {
    "cron": r"/etc/crontab|/etc/cron\.d/[\w-]+",
    "crontab": r"/var/spool/cron/crontabs/[^/]+",
    "sshd": r"/etc/ssh/sshd_config(?:\.d/[^/]+\.conf)?",
    "systemd": r"/etc/systemd/(?:\w+\.conf(?:\.d/[^/]+\.conf)?|network/[^/]+\.(?:network|netdev|link))",
    "udev": r"/etc/udev/rules\.d/[^/]+\.rules",
    "hosts": r"/etc/hosts",
}
_BY_PATH = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SYNTAXES.items()))
_TIME_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day of the month", 1, 31, ""),
    ("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("day of the week", 0, 7, "sun mon tue wed thu fri sat"),
)
_CRON_TIMES = ("@reboot", "@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_UDEV_PAIR = re.compile(r'[\s,]*([A-Z_]+)(?:\{[^}]*\})?\s*([=!+:-]?=)\s*[ei]?"(?:\\"|[^"])*+"[\s,]*')
_UDEV_MATCHES = ("ACTION", "DEVPATH", "KERNEL", "KERNELS", "SUBSYSTEM", "SUBSYSTEMS", "DRIVER", "DRIVERS", "ATTRS")


def syntax_of(path: str) -> str | None:
    match = _BY_PATH.fullmatch(path)
    return match.lastgroup if match else None


def is_passed_over(path: str) -> bool:
    """cron and sudo skip the files with such names."""
    return bool(re.fullmatch(r"/etc/(?:cron|sudoers)\.d/[^/.]+\.[^/]*", path))


def faults(path: str, text: str) -> Iterator[FileFault]:
    if not (syntax := syntax_of(path)):
        return
    judge = {
        "cron": _cron,
        "crontab": _crontab,
        "sshd": sshd.complaint,
        "systemd": _systemd,
        "udev": _udev,
        "hosts": _host,
    }[syntax]
    lines = list(settings(text, "#;" if syntax == "systemd" else "#", continued=syntax in ("systemd", "udev")))
    yield from (FileFault(complaint, offset, is_fatal=True) for offset, line in lines if (complaint := judge(line)))
    if lines and syntax == "systemd" and not lines[0][1].startswith("["):
        yield FileFault("has a setting before any section, where systemd ignores it", lines[0][0], is_fatal=True)
    if lines and syntax in ("cron", "crontab") and "\n" not in text[lines[-1][0] :]:
        yield FileFault("lacks the line break at its end, so cron ignores it", len(text), is_fatal=True)


def _cron(line: str) -> str | None:
    return _crontab(line, has_user=True)


def _crontab(line: str, *, has_user: bool = False) -> str | None:
    if re.match(r"""["']?[A-Za-z_][\w.-]*["']?\s*=""", line):
        return None
    words = line.split()
    if line.startswith("@") and words[0] not in _CRON_TIMES:
        return "has an `@` time that cron does not know"
    fields = () if line.startswith("@") else _TIME_FIELDS
    for word, (name, least, most, names) in zip(words, fields, strict=False):
        if not all(_is_time(part, least, most, names) for part in word.lower().split(",")):
            return f"has a bad {name}, so cron ignores the file"
    rest = words[len(fields) or 1 :]
    if has_user and (len(rest) < 2 or not re.fullmatch(r"[\w.@-]+\$?", rest[0])):
        return "has a job without a user between its time and its command"
    return None if rest else "has a job without a command"


def _is_time(part: str, least: int, most: int, names: str) -> bool:
    match = re.fullmatch(r"(?:\*|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d*)?", part, re.ASCII)
    ends = filter(None, match.groups()) if match else ()
    return bool(match) and all(
        least <= int(end[:9]) <= most if end.isdigit() else end[:3] in names.split() for end in ends
    )


def _systemd(line: str) -> str | None:
    return None if re.fullmatch(r"\[.+\]|[^[=]+=.*", line) else "has a line that is neither `[Section]` nor `Key=value`"


def _udev(line: str) -> str | None:
    position = 0
    while position < len(line):
        if not (pair := _UDEV_PAIR.match(line, position)):
            return 'has a rule that is not a list of `KEY=="value"`, so udev ignores it'
        if pair[1] in _UDEV_MATCHES and pair[2] not in ("==", "!="):
            return f"assigns to `{pair[1]}`, which can only be compared with `==`, so udev ignores the rule"
        position = pair.end()
    return None


def _host(line: str) -> str | None:
    address, *names = line.partition("#")[0].split()
    try:
        ipaddress.ip_address(address)
    except ValueError:
        return "has a line that does not start with an address"
    return None if names else "has an address without a name"
