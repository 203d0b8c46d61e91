import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, Severity
from hookcheck.formats.openfuyao.details import DIRECTORIES, SHELL
from hookcheck.formats.openfuyao.script import ParsedScript, is_for_another_language
from hookcheck_rules.openfuyao.scripts import scripts_of

_GUIDE_DIRECTORY = re.compile(r"(?m)^[^#\n]*?(/etc/bkeagent/scripts)")


def inspect(inspection: Inspection) -> Iterator[Problem]:
    for each in scripts_of(inspection).listed:
        if (template := each.template) is None or is_for_another_language(template):
            continue
        if "\r\n" in template:
            message = f"the script's lines end in CRLF, and {SHELL} takes the carriage return for part of the last word"
            remedy = "Convert the script to LF, or write it as a `|` block."
            yield Problem("script-environment", message, template.span(), remedy=remedy, severity=Severity.ERROR)
        elif each.parsed:
            yield from _problems(each.parsed, each.stage)


def _problems(script: ParsedScript, stage: str) -> Iterator[Problem]:
    template = script.text
    settings = [word for argv, _ in script.commands if argv[0] == "set" for word in argv[1:]]
    if all(word.startswith(("-", "+")) and word != "--" for word in settings if word not in ("errexit", "nounset")):
        uses = script.uses_outside_functions()
        if use := next((use for use in uses if re.fullmatch("[1-9]", use.name) and "-" not in use.operator), None):
            message = f"`${use.name}` is empty: the agent passes no arguments"
            remedy = "Declare a param, and write `${NAME}`."
            yield Problem("script-environment", message, template.span(use.offset), remedy=remedy)
    may_redirect = any(argv[0] == "exec" for argv, _ in script.commands)
    if not may_redirect and (reader := next(script.unfed("read"), None)):
        message = "`read` gets nothing and fails: the agent gives a script empty input"
        remedy = "Declare a param, and write `${NAME}`."
        yield Problem("script-environment", message, template.span(reader.offset), remedy=remedy)
    if match := _GUIDE_DIRECTORY.search(template):
        message = f"the guide names {match[1]}, but the agent writes its scripts to {DIRECTORIES[stage]}"
        yield Problem("script-environment", message, template.span(match.start(1)))
