"""Judges what `systemd-analyze verify` says of units. It reads their files anew, as the next boot will."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from hookcheck.run.checks.health.lacks import lack
from hookcheck.run.checks.health.symptoms import Symptom, Weight
from hookcheck.run.checks.health.validating import without_numbers
from hookcheck.run.checks.health.written import INSTANCE, Written, unit_of

Unit = Mapping[str, Any]

_ABOUT = re.compile(r"(?:Unit |Configuration file )?(\S+?)(?::\d+)?:? (.*)")
_UNLOADABLE = re.compile(r"Refusing\.|bad unit file setting|failed to load|fatal error")
_UNPARSED = re.compile(
    r"outside of section|Missing '='|Missing key|Unknown section|Invalid (?!URL)|not absolute|Unbalanced quoting"
    r"|Failed to (?:parse|resolve|add dependency)(?!.*notify-reload)"
)
_NO_PROGRAM = re.compile(r"Command (\S+) is not executable")
# Generators make the other kinds of unit, and `verify` does not run them.
_NO_DEPENDENCY = re.compile(r"Failed to create \S+: Unit \S+\.(?:service|socket|target|timer|path) not found")
_RELOAD = "Mend the setting that systemd names. In a drop-in, put an empty `ExecStart=` before a new one."
_PREPARE = "Install it. If real nodes have it, give it to the case with `prepare`."


def symptoms(loaded: Mapping[str, Any], written: Written) -> tuple[list[Symptom], set[str]]:
    """Also the files that have been judged."""
    units: Mapping[str, Unit] = loaded["units"]
    if not (verify := loaded["verify"]) or verify["code"] is None:
        return [
            Symptom(f"unit {name}", "was not verified: systemd-analyze does not work", Weight.NOTE) for name in units
        ], set()
    earlier = set(map(without_numbers, verify["earlier_output"].splitlines()))
    in_use = {name for name, unit in units.items() if unit["enabled"] or unit["ActiveState"] != "inactive"}
    triggers = {other: name for name in sorted(in_use) for other in units[name].get("Triggers", "").split()}
    found: list[Symptom] = []
    judged: set[str] = set()
    for name, unit in units.items():
        files = written.files_of(name)
        lines = [line for line in dict.fromkeys(verify["output"].splitlines()) if _is_about(line, name, files)]
        if f"Unit {name} not found." in lines:
            found += _absent(name, unit, triggers.get(name), written)
            continue
        judged.update(files)
        if not written.is_newly_enabled(name) and not written.is_newly_enabled(triggers.get(name, "")):
            lines = [line for line in lines if without_numbers(line) not in earlier]
        is_due = (name in in_use or name in triggers) and not unit["unmet"]
        found += _of_lines(name, unit, lines, files, written.present, is_due=is_due)
    return found, judged


def _is_about(line: str, name: str, files: tuple[str, ...]) -> bool:
    about = _ABOUT.fullmatch(line)
    if not about or line.endswith(" is masked.") or not about[1]:
        return False
    # systemd knows /usr/lib by its old name.
    return about[1] == name or about[1] in files or f"/usr{about[1]}" in files


def _absent(name: str, unit: Unit, trigger: str | None, written: Written) -> Iterator[Symptom]:
    if unit["has_file"]:  # A generator made it.
        return
    if trigger:
        remedy = f"Write {name}, or name the right unit with `Unit=`."
        yield Symptom(
            f"unit {trigger}", f"triggers {name}, which does not exist", files=written.files_of(trigger), remedy=remedy
        )
    elif unit["enabled"]:
        files = tuple(path for path in written.files if unit_of(path) == name)
        remedy = "Disable a unit before its file is removed, and enable only units that exist."
        yield Symptom(f"unit {name}", "is enabled, but its file does not exist", files=files, remedy=remedy)
    elif any(path in written.present for path in written.files_of(name)):
        yield Symptom(
            f"unit {name}", "is not on this node, so its drop-ins were judged only by their syntax", Weight.NOTE
        )


def _of_lines(
    name: str, unit: Unit, lines: list[str], files: tuple[str, ...], present: list[str], *, is_due: bool
) -> Iterator[Symptom]:
    subject = f"unit {name.replace(f'@{INSTANCE}.', '@.')}"
    if any(map(_UNLOADABLE.search, lines)):
        yield Symptom(subject, "cannot be loaded", evidence=tuple(lines), files=files, remedy=_RELOAD)
        return
    if unparsed := tuple(filter(_UNPARSED.search, lines)):
        yield Symptom(subject, "has a setting that does not parse", evidence=unparsed, files=files, remedy=_RELOAD)
    for line in (line for line in lines if line not in unparsed):
        program = _NO_PROGRAM.search(line)
        # With a second mention, an earlier command may put it there.
        is_needed = sum(program[1] in each for each in unit["starts"]) == 1 if program else _NO_DEPENDENCY.search(line)
        if lacking := lack(line, unit, present):
            yield Symptom(subject, f"is not judged in full, as this node lacks {lacking}", Weight.NOTE)
        elif is_needed and is_due:
            what = "its program cannot be run" if program else "it requires a unit that does not exist"
            yield Symptom(subject, f"will not start, as {what}", evidence=(line,), files=files, remedy=_PREPARE)
        elif files and not (program and unit["unmet"]):
            yield Symptom(subject, "draws a remark from systemd", Weight.WARNING, (line,), files)
