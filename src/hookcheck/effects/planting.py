"""Files that the node runs by itself, later: cron tables, units, the hooks of other tools and start-up scripts."""

import re
from collections.abc import Iterator

from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.holes import fill
from hookcheck.model.source import Text

_CRON_TABLE = re.compile(r"/etc/crontab$|/etc/cron\.d/")
_USER_CRON_TABLE = re.compile(r"/var/spool/cron/")
_UNIT = re.compile(r"/systemd/(system|user)/.+\.(service|socket|conf)$")
_SCRIPT = re.compile(
    r"/etc/cron\.(hourly|daily|weekly|monthly)/|/rc\.local$|/var/lib/cloud/scripts/|/etc/profile\.d/|/etc/init\.d/"
    r"|/etc/network/if-[a-z-]+\.d/|/dispatcher\.d/|/networkd-dispatcher/"
)
_SCHEDULE = r"^[ \t]*(?:@\w+|(?:[^\s#=]+[ \t]+){4}[^\s=]+)[ \t]+"
_CRON_JOB = re.compile(_SCHEDULE + r"\S+[ \t]+(.+)", re.MULTILINE)
_USER_CRON_JOB = re.compile(_SCHEDULE + r"(.+)", re.MULTILINE)
_LOGROTATE = re.compile(r"/etc/logrotate\.(conf$|d/)")
_LOGROTATE_SCRIPT = re.compile(r"(?ms)^[ \t]*(?:(?:pre|post)rotate|(?:first|last)action)[ \t]*\n(.*?)^[ \t]*endscript")
_APT = re.compile(r"/etc/apt/apt\.conf")
_APT_HOOK = re.compile(r'(?m)^[ \t]*[\w:]*(?:Pre|Post)-Invoke[\w:-]*\s*\{?\s*"([^"]*)"')
_UDEV = re.compile(r"/udev/rules\.d/")
_UDEV_COMMAND = re.compile(r'(?m)^[^#\n]*\bRUN\+?="([^"]*)"')
_UNIT_COMMAND = re.compile(r"^[ \t]*Exec[A-Za-z]+[ \t]*=[ \t]*[-@+!:]*((?:.*\\\n)*.+)", re.MULTILINE)
_SERVICE_NAME = re.compile(r"/systemd/system/([^/@]+)@?[^/]*\.service(?:$|\.d/)")
_TABLES = (
    (_CRON_TABLE, _CRON_JOB, "cron"),
    (_USER_CRON_TABLE, _USER_CRON_JOB, "cron"),
    (_UNIT, _UNIT_COMMAND, "systemd"),
    (_LOGROTATE, _LOGROTATE_SCRIPT, "logrotate"),
    (_APT, _APT_HOOK, "apt"),
    (_UDEV, _UDEV_COMMAND, "udev"),
)


def is_run_later(path: str) -> bool:
    return bool(_SCRIPT.search(path)) or any(place.search(path) for place, _, _ in _TABLES)


def stops_itself(path: str, change: Change) -> bool:
    """Whether `change` is how the unit at `path` stops its own daemon, as `docker stop etcd1` is in etcd.service."""
    unit = _SERVICE_NAME.search(path)
    if not unit or change.resource is not Resource.PROCESS or change.verb not in (Verb.STOP, Verb.KILL):
        return False
    daemon = _without_instance(change.name)
    return bool(daemon) and daemon == _without_instance(unit[1])


def _without_instance(name: str) -> list[str]:
    return re.findall("[A-Za-z]+", fill(name, "").removesuffix(".service"))


def planted_code(path: str, content: Text) -> Iterator[tuple[str, Text]]:
    """Who will run something because `content` is at `path`, and the shell code that it runs."""
    for place, entry, runner in _TABLES:
        if place.search(path):
            yield from ((runner, content.cut(*match.span(1))) for match in entry.finditer(content))
    if _SCRIPT.search(path):
        yield "the node", content
