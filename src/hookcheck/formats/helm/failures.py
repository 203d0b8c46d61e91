"""Reads helm's complaint about a chart: what kind it is, and where in the templates."""

import re
from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

_DEBUGGING = re.compile(r"\n(?:\S+\.go:\d+: |level=DEBUG|time=\S+ level=)")
_PLACE = re.compile(r"""([^\s("]+/templates/[^:"\n]+):(\d+)(?::(\d+))?""")
_YAML = re.compile(r"YAML parse error on (.+?): (.*)", re.DOTALL)
_EXECUTING = re.compile(r'executing "[^"]*" at <(.*?)>:', re.DOTALL)
_LONGEST = 300


class Cause(Enum):
    SYNTAX = auto()  # A template does not parse.
    DELIBERATE = auto()  # `required` or `fail`.
    EXECUTION = auto()
    YAML = auto()  # What a template gave does not parse.
    SCHEMA = auto()
    KUBERNETES_VERSION = auto()
    ARGUMENTS = auto()
    CHART = auto()


class Place(NamedTuple):
    source: str
    line: int = 1
    column: int = 1


@dataclass(frozen=True, slots=True)
class Failure:
    cause: Cause
    text: str  # In one line, and without the places.
    places: tuple[Place, ...] = ()  # From the template that was being rendered to the one that it includes.


def failure_in(complaint: str, templates: Container[str]) -> Failure:
    complaint = _DEBUGGING.split(complaint, maxsplit=1)[0].strip()
    if found := _YAML.match(complaint):
        reason = re.sub(r"^(?:error [\w ]+: |while decoding JSON: |yaml: |json: |line \d+: )+", "", found[2])
        return Failure(Cause.YAML, _brief(reason), (Place(found[1]),))
    named = [each for each in _PLACE.finditer(complaint) if each[1] in templates]
    places = tuple(Place(each[1], int(each[2]), int(each[3] or 0) + 1) for each in named)
    if places and complaint.startswith(("parse error", "execution error at")):
        cause = Cause.SYNTAX if complaint.startswith("parse error") else Cause.DELIBERATE
        return Failure(cause, _brief(complaint[named[0].end() :].lstrip("): ")), places[:1])
    if places:
        *_, innermost = (None, *_EXECUTING.finditer(complaint))
        reason = f"`{innermost[1]}`: {complaint[innermost.end() :]}" if innermost else complaint[named[-1].end() :]
        return Failure(Cause.EXECUTION, _brief(reason.lstrip(": ")), places)
    if "specifications of the schema" in complaint:
        return Failure(Cause.SCHEMA, _brief(complaint.partition("\n")[2]))
    if complaint.startswith("chart requires kubeVersion"):
        return Failure(Cause.KUBERNETES_VERSION, _brief(complaint))
    is_of_arguments = re.match(
        r"release name|invalid release name|failed (?:parsing --set|to parse values/)", complaint
    )
    return Failure(Cause.ARGUMENTS if is_of_arguments else Cause.CHART, _brief(complaint))


def _brief(text: str) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= _LONGEST else f"{line[:_LONGEST]}..."
