"""sed, and Perl's imitation of it: what a script writes, and whether running it again changes the file again."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from hookcheck.effects.commands import options, sed_script
from hookcheck.effects.commands.experiment import Trial, UndecidedError, repeat_hazard, steady
from hookcheck.effects.commands.options import Options, Syntax
from hookcheck.effects.commands.outcomes import unread, written
from hookcheck.effects.commands.readings import parsed_by
from hookcheck.effects.commands.regex import samples
from hookcheck.effects.commands.sed_script import Instruction
from hookcheck.effects.commands.streams import derived, read_input
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Outcome, Output
from hookcheck.model.holes import is_known

_BYSTANDER = "other line\n"
_BYSTANDERS = _BYSTANDER * 16  # Enough to outlast a script that deletes a few lines on each run.
_MAX_WITNESSES = 80
_MAX_INPUT = 4000
_SYNTAX = Syntax(
    "-e --expression -f --file -l --line-length",
    "-n --quiet --silent -E -r --regexp-extended -s --separate -u "
    "--unbuffered -z --null-data --posix --debug --sandbox "
    "--follow-symlinks -b --binary -c --copy",
    "-i --in-place",
)
# What may be a `w` or an `e`, as a command or as a flag of `s`, in a script that could not be parsed.
_SIDE_EFFECT = re.compile(r"(?m)(?:^|[;{}/|#$\d])\s*[gpiImM]*(?:[wW]\s*[/\w]\S*$|e[gp]*(?:[\s;}]|$))")


@parsed_by(_SYNTAX)
def _sed(command: Command, parsed: Options) -> Iterator[Outcome]:
    script, dialect, files = _call(parsed)
    quiet = parsed.has("-n", "--quiet", "--silent")
    yield from _side_effects(script, dialect, in_place=parsed.has("-i", "--in-place"))
    if parsed.unknown or parsed.has("-f", "--file", "-z", "--null-data"):
        script = ""
    if parsed.has("-i", "--in-place"):
        yield from _edit(script, dialect, files, quiet=quiet)
    elif len(files) == 1 and not quiet and _grows(script, dialect, files[0]):
        # The file's own content stays in the output, which shows if it is written back.
        yield Output(read_input(command, files) + derived("sed", script))
    else:
        yield Output(_filtered(script, dialect, read_input(command, files), quiet=quiet))


def _call(parsed: Options) -> tuple[str, str, Sequence[str]]:
    """The script, the dialect of its expressions, and the files."""
    scripts, files = parsed.values("-e", "--expression"), parsed.operands
    if not scripts and not parsed.has("-f", "--file"):
        scripts, files = list(files[:1]), files[1:]
    return "\n".join(scripts), "extended" if parsed.has("-E", "-r", "--regexp-extended") else "basic", files


def substitutions(args: Sequence[str]) -> tuple[str, list[str]]:
    """The script of a call that edits in place, and the replacement of each `s` in it that can be parsed."""
    parsed = _SYNTAX.parse(args)
    script, dialect, _ = _call(parsed)
    with suppress(UndecidedError):
        if parsed.has("-i", "--in-place"):
            return script, [step.text for step in sed_script.parse(script, dialect) if step.name == "s"]
    return script, []


def _side_effects(script: str, dialect: str, *, in_place: bool) -> Iterator[Change]:
    """The files that a script writes with `w`. An edit in place that cannot be parsed is reported elsewhere."""
    if "w" not in script.lower() and not _SIDE_EFFECT.search(script):
        return
    try:
        program = sed_script.parse(script, dialect)
    except UndecidedError:
        if not in_place and _SIDE_EFFECT.search(script):
            yield unread("what a sed script writes or runs")
        return
    yield from (written(step.file) for step in program if step.file not in ("", "/dev/stdout", "/dev/stderr"))


def _grows(script: str, dialect: str, file: str) -> bool:
    return any(change.hazard and change.hazard.certain for change in _edit(script, dialect, [file]))


def perl_in_place(command: Command) -> list[Outcome]:
    """What `perl -pi -e 's/a/b/' FILE` does; nothing for a call of Perl that does not edit in place."""
    parsed = options.parse(command.args, "-e -E -I", attached="-i -M -m", stop_at_operand=True)
    if not parsed.has("-i"):
        return []
    script = ";".join(parsed.values("-e", "-E"))
    like_sed = parsed.has("-p") and not parsed.has("-0") and script.lstrip().startswith("s")
    return list(_edit(script if like_sed else "", "perl", parsed.operands))


def _filtered(script: str, dialect: str, text: str, *, quiet: bool) -> str:
    if script and "/dev/stdout" not in script and is_known(text) and is_known(script) and len(text) < _MAX_INPUT:
        with suppress(UndecidedError):
            return sed_script.run(sed_script.parse(script, dialect), text, quiet=quiet)
    return derived("sed", text + script)


def _edit(script: str, dialect: str, files: Sequence[str], *, quiet: bool = False) -> Iterator[Change]:
    try:
        if not (program := sed_script.parse(script, dialect)):
            raise UndecidedError
        hazard = repeat_hazard(partial(_trial, dialect=dialect, quiet=quiet), script)
    except UndecidedError:
        yield from (Change(Verb.EDIT, Resource.FILE, file) for file in files)
        yield Change(Verb.RUN, Resource.CODE, "the script of an edit in place")
        return
    inserted = "\n".join(step.text for step in program if step.text and step.name != "r")
    for file in files:
        deletes = not hazard and any(step.name == "d" for step in program)
        if deletes:
            yield Change(Verb.EDIT, Resource.FILE, file, "", removes=_deleted(program) if is_known(script) else "")
        if inserted or not deletes:
            yield Change(Verb.EDIT, Resource.FILE, file, (inserted if hazard else steady(inserted)) or None, hazard)


def _deleted(program: list[Instruction]) -> str:
    """A pattern for the lines that `program` deletes, if patterns alone select them."""
    patterns = []
    for step in (step for step in program if step.name in "d{"):
        match step.addresses:
            case (re.Pattern() as address,) if not step.negated:
                patterns.append(f"(?i:{address.pattern})" if address.flags & re.IGNORECASE else address.pattern)
            case _:
                return ""
    return "|".join(patterns)


def _trial(script: str, *, dialect: str, quiet: bool) -> Trial:
    program = sed_script.parse(script, dialect)
    # Only the order of line numbers matters, so that short files will do.
    numbers = sorted({0, *(address for step in program for address in step.addresses if isinstance(address, int))})
    for step in program:
        step.addresses = tuple(numbers.index(at) if isinstance(at, int) else at for at in step.addresses)
    return partial(sed_script.run, program, quiet=quiet), _files(program, len(numbers) - 1)


def _files(program: list[Instruction], numbered_lines: int) -> Iterator[str]:
    for witness in list(dict.fromkeys(_witnesses(program)))[:_MAX_WITNESSES]:
        for before in range(max(numbered_lines, 1)):
            yield f"{_BYSTANDER * before}{witness}\n{_BYSTANDERS}"
        if any("$" in step.addresses for step in program):
            yield f"{_BYSTANDERS}{witness}\n"


def _witnesses(program: list[Instruction]) -> Iterator[str]:
    """Lines for each instruction to act on: matching its address, its pattern, both at once, and both in turn."""
    yield _BYSTANDER.strip()
    for index, step in enumerate(program):
        scopes = [*(block for block in program[:index] if block.end > index), step]
        selected = [
            sample
            for scope in scopes
            for address in scope.addresses[:1]
            if isinstance(address, re.Pattern) and not scope.negated
            for sample in samples(address)
        ]
        yield from selected
        for target in samples(step.pattern) if step.pattern else ():
            yield target
            for line in selected:
                yield from (line + target, target + line, f"{line}\n{target}")


GRAMMARS: dict[str, CommandGrammar] = {"sed": _sed}
