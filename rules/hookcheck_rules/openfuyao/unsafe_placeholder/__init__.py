import re
from collections.abc import Iterator, Mapping

from hookcheck.api import Inspection, Problem, edit_text, make_fix
from hookcheck.formats.openfuyao.details import PLACEHOLDER
from hookcheck.formats.openfuyao.script import ParsedScript
from hookcheck_rules.openfuyao.params import rendered, values_of
from hookcheck_rules.openfuyao.scripts import scripts_of

_TAKE_LISTS = frozenset({"echo", "apt", "apt-get", "yum", "dnf", "zypper", "set"})


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for script, entry in rendered(scripts_of(inspection)):
        yield from _pasted(script, values_of(entry))


def _pasted(script: ParsedScript, values: Mapping[str, str]) -> Iterator[Problem]:
    bare = {script.start(use) for use in script.uses if not use.quoted}
    lists = [loop.words for loop in script.loops]
    lists += (command.words for argv, command in script.commands if argv[0] in _TAKE_LISTS)
    may_split = {script.start(use) for use in script.uses_in(tuple(lists))}
    reported = set()
    for match in PLACEHOLDER.finditer(script.text):
        name, start = match[1], match.start()
        if name not in values or name in reported:
            continue
        value, before = values[name], script.text[script.text.rfind("\n", 0, start) + 1 : start]
        remedy = f'Write `"${{{name}}}"`.'
        if before.endswith("\\") and not before.endswith("\\\\"):
            fault, remedy = "is replaced although a backslash precedes it", f"Write `\\${name}` to keep it."
        elif "\n" in value and before.lstrip().startswith("#"):
            fault, remedy = "is in a comment, which the newline in its value ends", "Take it out of the comment."
        elif start not in bare:
            continue
        elif "\n" in value:
            fault = "is not quoted, so the newline in its value starts another command"
        elif re.search(r"[ \t]#", before[-1:].rjust(1) + value):
            fault = "is not quoted, so the `#` in its value starts a comment"
        elif len(value.split()) > 1 and start not in may_split and not value.startswith("-"):
            fault = "is not quoted, so its value splits into several words"
        else:
            continue
        reported.add(name)
        quotes = [edit_text(script.text, at, at, '"') for at in match.span() if start in bare]
        message, fixes = f"`${{{name}}}` {fault}", make_fix("Put it in quotes", *quotes)
        yield Problem("unsafe-placeholder", message, script.text.span(start), remedy=remedy, fixes=fixes)
