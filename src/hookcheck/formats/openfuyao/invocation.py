"""What a script expects in vain of the way it is started, which is always `/bin/sh FILE`."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.effects.execution import is_shell_script
from hookcheck.formats.openfuyao.details import DIRECTORIES, SHELL
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.source import Text
from hookcheck.syntax.shell import tree
from hookcheck.syntax.shell.parser import parse
from hookcheck.syntax.shell.walk import commands, every, spelling

_LONG_FLAGS = {"e": "errexit", "u": "nounset"}
_GUIDE_DIRECTORY = re.compile(r"(?m)^[^#\n]*?(/etc/bkeagent/scripts)")


def is_for_another_language(template: str) -> bool:
    return template.startswith("#!") and not is_shell_script(Path(), template)


def invocation_problems(template: Text, stage: str) -> Iterator[Problem]:
    shebang = template.partition("\n")[0].strip() if template.startswith("#!") else ""
    if is_for_another_language(template):
        message = f"the shebang `{shebang}` is ignored, so {SHELL} runs this text as shell code"
        remedy = "Write a shell script that passes the program to its interpreter in a here-document."
        yield Problem("ignored-shebang", message, template.span(), remedy=remedy, severity=Severity.ERROR)
        return
    if "\r\n" in template:
        message = f"the script's lines end in CRLF, and {SHELL} takes the carriage return for part of the last word"
        remedy = "Convert the script to LF, or write it as a `|` block."
        yield Problem("script-environment", message, template.span(), remedy=remedy, severity=Severity.ERROR)
        return
    body = parse(template).body
    settings = [word for argv, _ in commands(body) if argv[0] == "set" for word in argv[1:]]
    in_force = _flags(settings) | {flag for flag, name in _LONG_FLAGS.items() if name in settings}
    if lost := "".join(sorted(_flags(shebang.split()) & _LONG_FLAGS.keys() - in_force)):
        message = f"the shebang is ignored, and with it `-{lost}`, so the script carries on after a fault"
        yield Problem("ignored-shebang", message, template.span(), remedy=f"Add the line `set -{lost}`.")
    if all(word.startswith(("-", "+")) and word != "--" for word in settings if word not in _LONG_FLAGS.values()):
        uses = every(tree.Parameter, body, outside=tree.Function)
        if use := next((use for use in uses if re.fullmatch("[1-9]", use.name) and "-" not in use.operator), None):
            message = f"`${use.name}` is empty: the agent passes no arguments"
            remedy = "Declare a param, and write `${NAME}`."
            yield Problem("script-environment", message, template.span(use.offset), remedy=remedy)
    if reader := _reader_of_input(body):
        message = "`read` gets nothing and fails: the agent gives a script empty input"
        remedy = "Declare a param, and write `${NAME}`."
        yield Problem("script-environment", message, template.span(reader.offset), remedy=remedy)
    if match := _GUIDE_DIRECTORY.search(template):
        message = f"the guide names {match[1]}, but the agent writes its scripts to {DIRECTORIES[stage]}"
        yield Problem("script-environment", message, template.span(match.start(1)))


def _reader_of_input(body: tree.Block) -> tree.Simple | None:
    """The first `read` that no pipe, redirection or caller can feed."""
    if any(argv[0] == "exec" for argv, _ in commands(body)):
        return None
    unfed = every(tree.Simple, body, outside=(tree.Pipeline, tree.Redirected, tree.Function))
    return next((each for each in unfed if each.words and spelling(each.words[0]) == "read"), None)


def _flags(words: list[str]) -> set[str]:
    return {flag for word in words if re.fullmatch("-[a-z]+", word) for flag in word[1:]}
