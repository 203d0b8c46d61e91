"""Files that the node runs by itself, later: cron tables, units and start-up scripts."""

import re
from collections.abc import Iterator

from hookcheck.model.source import Text

_CRON_TABLE = re.compile(r"/etc/crontab$|/etc/cron\.d/")
_USER_CRON_TABLE = re.compile(r"/var/spool/cron/")
_UNIT = re.compile(r"/systemd/(system|user)/.+\.(service|socket|conf)$")
_SCRIPT = re.compile(
    r"/etc/cron\.(hourly|daily|weekly|monthly)/|/rc\.local$|/var/lib/cloud/scripts/|/etc/profile\.d/|/etc/init\.d/"
)
_SCHEDULE = r"^[ \t]*(?:@\w+|(?:[^\s#=]+[ \t]+){4}[^\s=]+)[ \t]+"
_CRON_JOB = re.compile(_SCHEDULE + r"\S+[ \t]+(.+)", re.MULTILINE)
_USER_CRON_JOB = re.compile(_SCHEDULE + r"(.+)", re.MULTILINE)
_UNIT_COMMAND = re.compile(r"^[ \t]*Exec[A-Za-z]+[ \t]*=[ \t]*[-@+!:]*((?:.*\\\n)*.+)", re.MULTILINE)


def is_run_later(path: str) -> bool:
    return any(place.search(path) for place in (_CRON_TABLE, _USER_CRON_TABLE, _UNIT, _SCRIPT))


def planted_code(path: str, content: Text) -> Iterator[tuple[str, Text]]:
    """Who will run something because `content` is at `path`, and the shell code that it runs."""
    for place, entry, runner in (
        (_CRON_TABLE, _CRON_JOB, "cron"),
        (_USER_CRON_TABLE, _USER_CRON_JOB, "cron"),
        (_UNIT, _UNIT_COMMAND, "systemd"),
    ):
        if place.search(path):
            yield from ((runner, content.cut(*match.span(1))) for match in entry.finditer(content))
    if _SCRIPT.search(path):
        yield "the node", content
