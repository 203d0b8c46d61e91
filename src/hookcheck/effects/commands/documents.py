"""Editors of JSON, YAML and INI documents, and line editors that take their script from standard input."""

import re

from hookcheck.effects.commands.options import Options, Syntax, parse, pflag
from hookcheck.effects.commands.outcomes import Outcomes
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.effects.commands.streams import derived, read_input
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Output
from hookcheck.model.holes import Hole

_SKETCH = Hole.UNKNOWN.named("edited_document")  # Ends a text that shows an edit, and is not what is written.
_EDITS = re.compile(r"(?<![=!<>])=(?![=~])|\bdel\(|^\s*\.\s*[+*]")
_ADDS = re.compile(r"\+=(?!\s*\{)|\|=\s*\.\s*\+\s*\[")
_LOOKS_FIRST = re.compile(r"\b(unique|unique_by|index|any|contains|if|del)\b|-=")
_NAMED_VALUES = ("--arg", "--argjson", "--slurpfile", "--rawfile")


def _grows(expression: str) -> bool:
    return bool(_ADDS.search(expression)) and not _LOOKS_FIRST.search(expression)


def _filtered(tool: str, expression: str, document: str) -> Output:
    """An edited document is the old one and the expression, so that rules can tell which keys it sets."""
    if not _EDITS.search(expression):
        return Output(derived(tool, document + expression))
    return _sketch(document if _grows(expression) else derived(tool, document), expression)


def _sketch(document: str, expression: str) -> Output:
    return Output(f"{document}\n{expression}\n{_SKETCH}\n")


def _jq(command: Command) -> Outcomes:
    args, values = list(command.args), ""
    while (at := next((at for at, word in enumerate(args) if word in _NAMED_VALUES), None)) is not None:
        values += "".join(args[at + 2 : at + 3])
        del args[at : at + 3]
    options = parse(args, "--indent -L")
    if options.has("-n", "--null-input") and options.operand(0).lstrip().startswith("{"):
        yield _sketch(derived("jq", values), options.operand(0))
    else:
        used = derived("jq", values) if values else ""
        yield _filtered("jq", options.operand(0) + used, read_input(command, options.operands[1:]))


@parsed_by(
    pflag(
        "-o --output-format -p --input-format -I --indent --from-file --front-matter",
        "-i --inplace --in-place -r --unwrapScalar -P --prettyPrint -n --null-input -e --exit-status -N -M -C -y -Y -j",
    )
)
def _yq(command: Command, options: Options) -> Outcomes:
    expression, *files = options.operands[options.operand(0) in ("e", "eval", "ea", "eval-all") :] or ("",)
    if expression in ("w", "write", "d", "delete", "m", "merge") and files:  # Version 3 names the file first.
        expression, files = "=".join(files[1:]), files[:1]
    if not options.enabled("-i", "--inplace", "--in-place"):
        yield _filtered("yq", expression, read_input(command, files))
        return
    hazard = Hazard("adds the value again") if _grows(expression) else None
    yield from (Change(Verb.EDIT, Resource.FILE, path, expression or None, hazard) for path in files)


@parsed_by(
    Syntax("--format --output --list-sep --ini-options", "--set --del --merge --get --list --inplace", "--existing")
)
def _crudini(command: Command, options: Options) -> Outcomes:
    if options.has("--set", "--del", "--merge"):
        content = "" if options.has("--del") else "=".join(options.operands[2:]) or None
        yield Change(Verb.EDIT, Resource.FILE, options.operand(0), content)


def _line_editor(command: Command) -> Outcomes:
    options = parse(command.args, "-p -c")
    script = "\n".join([command.stdin or "", *options.values("-c")])
    if re.search(r"(?m)(^|\|)\s*(wq?|x)!?\s*$", script):
        yield from (Change(Verb.EDIT, Resource.FILE, path) for path in options.operands)
    yield Change(Verb.RUN, Resource.CODE, f"the script of `{command.name}`")


GRAMMARS: dict[str, CommandGrammar] = {
    **dict.fromkeys(("ed", "ex"), _line_editor),
    "crudini": _crudini,
    "jq": _jq,
    "yq": _yq,
}
