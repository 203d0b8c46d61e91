"""Tests in shell code that always give the same answer."""

import re
from collections.abc import Iterator

from hookcheck.api import Inspection, ParseError, Problem, WrittenCommand, is_known, show
from hookcheck_rules.conditions.code import clauses, commands, operands_of_test

_GLUED = re.compile(r"(?:\$\{\w+\}|\$\(.*\)|\w+)[!=]?=.*")
_UNQUOTED = re.compile(r"(?:\[|test)\s+-n\s+\$\{?\w+\}?\s*\]?")
_Fault = tuple[str, str]  # A message and a remedy.


def problems(inspection: Inspection) -> Iterator[Problem]:
    for command in commands(inspection):
        if (operands := operands_of_test(command.words)) and (fault := _fault(operands, command, inspection)):
            yield Problem("constant-condition", show(f"`{command.text}` {fault[0]}"), command.span, remedy=fault[1])


def _fault(operands: tuple[str, ...], command: WrittenCommand, inspection: Inspection) -> _Fault | None:
    if _UNQUOTED.fullmatch(command.text):
        return "is true for an empty variable too", "Quote the variable."
    for clause in clauses(operands):
        match clause:
            case [word] if _GLUED.fullmatch(word):
                return "tests one word that is never empty", "Put spaces around the operator."
            case [word] if word.lower() in ("true", "false"):
                return f"only tests that `{word}` is not empty", "Compare it with `true`, or drop the brackets."
            case [word] | ["-n" | "-z", word] if re.fullmatch(r"\w+", word) and _is_verbatim(command, inspection):
                return f"only tests whether the word `{word}` is empty", "Put `$` before a variable's name."
            case [left, "=" | "==" | "!=", right] if "$" not in left + right and is_known(left + right):
                if left in command.assigned and _is_verbatim(command, inspection):
                    return f"compares the word `{left}`, and not the variable", f"Write `${left}`."
    joined = operands
    if following := operands_of_test(command.after):
        joined = (*operands, command.operator, *following)
    for start in range(len(joined)):
        match joined[start : start + 7]:
            case [first, "!=" | "-ne", one, "||" | "-o", second, "!=" | "-ne", other]:
                outcome, meant = "true", "&&"
            case [first, "=" | "==" | "-eq", one, "&&" | "-a", second, "=" | "==" | "-eq", other]:
                outcome, meant = "false", "||"
            case _:
                continue
        is_plain = re.fullmatch(r"[\w./-]+", one + other) and "!" not in joined
        if first == second and "$" in first and one != other and is_plain:
            message = f"is part of a test that is always {outcome}, as `{first}` cannot be both `{one}` and `{other}`"
            return message, f"Join the comparisons with `{meant}`."
    return None


def _is_verbatim(command: WrittenCommand, inspection: Inspection) -> bool:
    """False if a template or an outer shell has filled a value in."""
    try:
        return command.text in inspection.project.files.text(command.span.path)
    except (ParseError, OSError):
        return False
