"""Judges a file as it lies on a node, where nothing in it is a hole and a line that is passed over is a fault."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import yaml

from hookcheck.syntax.configuration import file_faults, syntax_of, system
from hookcheck.syntax.configuration.fault import FileFault

_IGNORED_IN_UNIT = re.compile(r"before any section|neither `Key=value`|has the section")


def finished_faults(path: str, text: str) -> Iterator[FileFault]:
    match syntax_of(path):
        case None:
            yield from system.faults(path, text)
        case "yaml":
            yield from _yaml(path, text)
        case "json" if _is_json_lines(text) and not path.startswith("/etc/"):
            pass
        case "json" | "toml":
            yield from file_faults(path, text)
        case "unit":
            for fault in file_faults(path, text):
                yield replace(fault, is_fatal=fault.is_fatal or bool(_IGNORED_IN_UNIT.search(fault.message)))
        case syntax:
            for fault in file_faults(path, text):
                # The kernel reads a number up to the first space.
                yield replace(fault, is_fatal=syntax != "sysctl" or "whose comment" not in fault.message)


def _yaml(path: str, text: str) -> Iterator[FileFault]:
    anchors = set()
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                offset = event.start_mark.index if event.start_mark else 0
                yield FileFault("is not valid YAML: an unquoted `*` starts an alias that has no anchor", offset, True)
                return
            anchors.add(getattr(event, "anchor", None))
    except yaml.MarkedYAMLError as error:
        yield FileFault(
            f"is not valid YAML: {error.problem}", error.problem_mark.index if error.problem_mark else 0, True
        )
    except yaml.YAMLError:
        yield FileFault("is not valid YAML: it holds a control character", 0, True)
    else:  # A key that is given twice.
        yield from (replace(fault, is_fatal=True) for fault in file_faults(path, text))


def _is_json_lines(text: str) -> bool:
    try:
        return all(isinstance(json.loads(line), dict) for line in text.splitlines() if line.strip())
    except (ValueError, RecursionError):
        return False
