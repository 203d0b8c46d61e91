"""Shell code that searches a status for a word."""

import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, WrittenCommand
from hookcheck_rules.conditions.code import clauses, commands, operands_of_test, values_of
from hookcheck_rules.conditions.substring_condition.statuses import message, opposite

_WHOLE_WORDS = re.compile(r"-[a-zA-Z]*[wx].*|--(?:word|line)-regexp")
_ANY_CASE = re.compile(r"-[a-zA-Z]*i.*|--ignore-case")


def problems(inspection: Inspection) -> Iterator[Problem]:
    listed = list(commands(inspection))
    for index, command in enumerate(listed):
        for word, sources in _searches(command):
            source = " ".join(value for each in sources for value in values_of(each, command))
            around = " ".join(" ".join(each.words) for each in listed[max(index - 1, 0) : index + 2])
            ignores_case = any(map(_ANY_CASE.fullmatch, command.words))
            if longer := opposite(word, source, around, ignores_case=ignores_case):
                yield Problem("substring-condition", message(word, longer), command.span)
                break


def _searches(command: WrittenCommand) -> Iterator[tuple[str, list[str]]]:
    """Each word that it seeks, with the words that give the text."""
    match command.words:
        case ["grep" | "egrep" | "fgrep", *args] if not any(map(_WHOLE_WORDS.fullmatch, args)):
            operands = [arg for arg in args if not arg.startswith("-")]
            if len(operands) == 1:
                yield operands[0], [word for stage in command.before for word in stage]
        case ["case", subject, *patterns]:
            yield from ((pattern.strip("*"), [subject]) for pattern in patterns if pattern.startswith("*"))
        case ["[[", *_]:
            for clause in clauses(operands_of_test(command.words)):
                match clause:
                    case [subject, "=~", pattern]:
                        yield pattern, [subject]
                    case [subject, "=" | "==" | "!=", *pieces] if "".join(pieces).startswith("*"):
                        yield "".join(pieces).strip("*"), [subject]
