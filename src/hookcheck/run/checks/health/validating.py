"""Picks the validators for the files that apply wrote, and judges what they say."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from hookcheck.harness.volatile import any_of
from hookcheck.model.validator import Validator
from hookcheck.run.checks.health.symptoms import Symptom, Weight
from hookcheck.run.checks.health.written import Written
from hookcheck.syntax.configuration.system import is_passed_over

_PATH = "{path}"
_PLACE = re.compile(r"\w:\d+\b|\bline \d+")
_REMEDY = "Mend the file, and have the task check it before it is put in place, as Ansible's `validate` does."


@dataclass(frozen=True, slots=True)
class Call:
    validator: Validator
    paths: tuple[str, ...]
    are_new: bool  # The fresh node had none of them.

    @property
    def argv(self) -> list[str]:
        return [word.replace(_PATH, self.paths[0]) for word in self.validator.argv]


def calls(validators: Sequence[Validator], written: Written) -> list[Call]:
    # Matching by parts is slow, and a hook may have written many files. Here `*` matches more: it takes `/` too.
    may_match = any_of(f"*{PurePosixPath(glob)}" for validator in validators for glob in validator.paths).match
    present = [PurePosixPath(path) for path in written.present if may_match(path) and not is_passed_over(path)]
    new = {path for path, change in written.files.items() if not change.before}
    found = []
    for validator in validators:
        paths = tuple(str(path) for path in present if any(map(path.match, validator.paths)))
        if _is_per_file(validator):
            found += [Call(validator, (path,), path in new) for path in paths]
        elif paths:
            found.append(Call(validator, paths, new.issuperset(paths)))
    return found


def symptoms(made: Sequence[Call], answers: Sequence[Mapping[str, Any] | None]) -> tuple[list[Symptom], set[str]]:
    """Also the files that have been judged."""
    found, judged = [], set[str]()
    for call, answer in zip(made, answers, strict=True):
        validator = call.validator
        if answer is None:
            found.append(_unjudged(call, "it is not installed on this node"))
        elif answer["code"] is None:
            found.append(_unjudged(call, "it could not be run, or did not end in time"))
        elif validator.inconclusive and re.search(validator.inconclusive, answer["output"], re.MULTILINE):
            found.append(_unjudged(call, "it came to no verdict on this node"))
        else:
            judged.update(call.paths)
            faults = _faults(validator, answer["code"], answer["output"])
            earlier = _faults(validator, answer["earlier_code"], answer["earlier_output"])
            named = tuple(path for path in call.paths if any(PurePosixPath(path).name in each for each in faults))
            is_elsewhere = not (named or _is_per_file(validator)) and any(map(_PLACE.search, faults))
            if call.are_new and not is_elsewhere:  # An empty file stood in for each, which may be refused as well.
                earlier = ()
            if Counter(map(without_numbers, faults)) - Counter(map(without_numbers, earlier)):
                paths, remedy = named or call.paths, validator.remedy or _REMEDY
                found.append(
                    Symptom(_subject(paths), f"is refused by {validator.name}", Weight.FAULT, faults, paths, remedy)
                )
            elif faults:
                summary = f"is refused by {validator.name}, as it was before apply"
                found.append(Symptom(_subject(call.paths), summary, Weight.WARNING, faults, call.paths))
    return found, judged


def without_numbers(complaint: str) -> str:
    """An edit moves the lines that were at fault before it, and some programs print the time."""
    return re.sub(r"\d+", "", complaint)


def _is_per_file(validator: Validator) -> bool:
    return any(_PATH in word for word in validator.argv)


def _faults(validator: Validator, code: int | None, output: str) -> tuple[str, ...]:
    if validator.faults:
        matches = re.finditer(validator.faults, output, re.MULTILINE)
        return tuple(line for match in matches for line in match[0].splitlines())
    return tuple(output.strip().splitlines() or [f"exit status {code}"]) if code else ()


def _unjudged(call: Call, reason: str) -> Symptom:
    return Symptom(_subject(call.paths), f"was not judged by {call.validator.name}: {reason}", Weight.NOTE)


def _subject(paths: Sequence[str]) -> str:
    return f"file {' or '.join(paths)}"
