"""The schedules that the API server takes in a CronJob. They are not quite those of crontab."""

import re
from typing import NamedTuple


class _Field(NamedTuple):
    name: str
    least: int
    most: int
    words: tuple[str, ...] = ()


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")),
    _Field("day of the week", 0, 6, ("sun", "mon", "tue", "wed", "thu", "fri", "sat")),
)
_MACROS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_INTERVAL = re.compile(r"@every [+-]?(?:0|(?:(?:\d+(?:\.\d*)?|\.\d+)(?:ns|[uµμ]s|ms|s|m|h))+)")
_ZONE = re.compile(r"\A(?:CRON_)?TZ=\S+\s+")
_NUMBER = re.compile(r"\+?[0-9]{1,18}")


def schedule_remedy(schedule: str) -> str:
    """Empty for a schedule that is valid."""
    schedule = _ZONE.sub("", schedule)
    if schedule.startswith("@"):
        is_valid = schedule in _MACROS or _INTERVAL.fullmatch(schedule)
        return "" if is_valid else f"Use one of {', '.join(_MACROS)}, or an interval such as `@every 90m`."
    if len(words := schedule.split()) != len(_FIELDS):
        return "Give five fields: minute, hour, day of the month, month and day of the week."
    for word, field in zip(words, _FIELDS, strict=True):
        if not all(_is_range(part, field) for part in word.split(",") if part):
            return f"Give the {field.name} as {field.least} to {field.most}, with rising ranges and steps above 0."
    return ""


def _is_range(part: str, field: _Field) -> bool:
    extent, slash, step = part.partition("/")
    if slash and not (_NUMBER.fullmatch(step) and int(step)):
        return False
    ends = extent.lower().split("-")
    if ends[0] in ("*", "?"):
        return True
    if len(ends) > 2 or not all(end in field.words or _NUMBER.fullmatch(end) for end in ends):
        return False
    numbers = [field.least + field.words.index(end) if end in field.words else int(end) for end in ends]
    return field.least <= numbers[0] <= numbers[-1] <= field.most
