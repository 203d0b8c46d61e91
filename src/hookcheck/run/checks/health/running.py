"""Judges how units are running: whether they have failed, or keep restarting."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from hookcheck.harness import volatile
from hookcheck.run.checks.health.lacks import lack
from hookcheck.run.checks.health.symptoms import Symptom, Weight
from hookcheck.run.checks.health.written import Written
from hookcheck.run.in_node.health import seconds_of

_PERIODIC_SECONDS = 30  # A service that ends well and pauses this long stands for a timer.
_EXITED = "1"
_REMEDY = "Mend what its journal complains of, and write what it needs before it is started."
_REMEDIES = {
    "203": "Install its program before the unit starts, executable and with a `#!` line if it is a script."
    " If real nodes have it, give it to the case with `prepare`.",
    "200": "Create its WorkingDirectory= first, or let StateDirectory= or RuntimeDirectory= do it.",
    "216": "Create its group before the unit starts.",
    "217": "Create its user before the unit starts.",
    "0": "Keep its program in the foreground, or give the unit Type=forking or Type=oneshot.",
}


def symptoms(units: Mapping[str, Mapping[str, Any]], written: Written, *, is_container: bool) -> Iterator[Symptom]:
    for name, unit in {unit["Id"]: unit for unit in units.values()}.items():
        summary, weight = _state(unit)
        if not summary or (volatile.UNITS.fullmatch(name) and unit["ActiveState"] != "failed"):
            continue
        journal = tuple(unit.get("journal", ()))
        said = "\n".join(journal)
        files = (*written.files_of(name), *(path for path in written.present if path in said))
        status = unit.get("ExecMainStatus", "") if unit.get("ExecMainCode") == _EXITED else ""
        remedy = _REMEDIES.get(status, _REMEDY)
        symptom = Symptom(f"unit {name}", summary, weight, journal, files, remedy, name, unit.get("began", 0))
        if weight is Weight.FAULT and is_container and (excuse := _excuse(symptom, unit, written)):
            summary += f", which is not judged: {excuse}"
            symptom = replace(symptom, summary=summary, weight=Weight.WARNING, is_excused=True)
        yield symptom


def _state(unit: Mapping[str, Any]) -> tuple[str, Weight]:
    restarts = int(unit.get("NRestarts") or 0)
    if unit["ActiveState"] == "failed":
        if unit["LoadState"] == "masked" or "".join(unit.get("journal", ())[-1:]).startswith("Stopped "):
            return "was stopped, and did not end cleanly", Weight.WARNING
        return f"{'kept restarting, and ' if restarts else ''}has failed ({unit['Result']})", Weight.FAULT
    if unit["loops"] or unit["SubState"].startswith("auto-restart"):
        if unit["Result"] == "success" and seconds_of(unit["RestartUSec"]) >= _PERIODIC_SECONDS:
            return f"ends well and is started again after {unit['RestartUSec']}, as if by a timer", Weight.WARNING
        return "keeps restarting", Weight.FAULT
    if unit["ActiveState"] == "activating":
        return "is still starting, so how that ends is not judged", Weight.WARNING
    if restarts and unit["ActiveState"] == "active":
        return "runs only because systemd restarted it", Weight.WARNING
    is_daemon = unit.get("Type") in ("simple", "exec", "forking", "notify")
    has_ended = unit["ActiveState"] == "inactive" and unit.get("ExecMainCode") == _EXITED
    return "has ended, though it is not a oneshot" if is_daemon and has_ended else "", Weight.WARNING


def _excuse(symptom: Symptom, unit: Mapping[str, Any], written: Written) -> str:
    if lacking := lack("\n".join(symptom.evidence), unit, written.present):
        return f"this node lacks {lacking}"
    program = re.split(r"[-@.]", symptom.unit)[0].removesuffix("d")
    is_configured = symptom.files or any(program in path for path in written.files)
    if symptom.unit in written.packaged and not is_configured:
        return "it is as its package shipped it, and may need a real machine"
    return ""
