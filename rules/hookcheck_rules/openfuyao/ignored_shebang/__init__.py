import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity
from hookcheck.formats.openfuyao.details import SHELL
from hookcheck.formats.openfuyao.script import ParsedScript, is_for_another_language
from hookcheck_rules.openfuyao.scripts import scripts_of

_LONG_FLAGS = {"e": "errexit", "u": "nounset"}


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for each in scripts_of(inspection).listed:
        if (template := each.template) is None or not template.startswith("#!"):
            continue
        shebang = template.partition("\n")[0].strip()
        if is_for_another_language(template):
            message = f"the shebang `{shebang}` is ignored, so {SHELL} runs this text as shell code"
            remedy = "Write a shell script that passes the program to its interpreter in a here-document."
            yield Problem("ignored-shebang", message, template.span(), remedy=remedy, severity=Severity.ERROR)
        elif each.parsed and "\r\n" not in template and (lost := _lost_flags(shebang, each.parsed)):
            message = f"the shebang is ignored, and with it `-{lost}`, so the script carries on after a fault"
            yield Problem("ignored-shebang", message, template.span(), remedy=f"Add the line `set -{lost}`.")


def _lost_flags(shebang: str, script: ParsedScript) -> str:
    settings = [word for argv, _ in script.commands if argv[0] == "set" for word in argv[1:]]
    in_force = _flags(settings) | {flag for flag, name in _LONG_FLAGS.items() if name in settings}
    return "".join(sorted(_flags(shebang.split()) & _LONG_FLAGS.keys() - in_force))


def _flags(words: list[str]) -> set[str]:
    return {flag for word in words if re.fullmatch("-[a-z]+", word) for flag in word[1:]}
