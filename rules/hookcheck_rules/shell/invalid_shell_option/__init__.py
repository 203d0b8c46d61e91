import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from hookcheck.api import (
    Fix,
    Inspection,
    Problem,
    ScriptRun,
    Severity,
    Span,
    edit_text,
    is_known,
    make_fix,
    nearest,
    replace_word,
    show,
    written_commands,
)
from hookcheck_rules.shell.invalid_shell_option.pipelines import has_fragile_pipeline
from hookcheck_rules.shell.scripts import judge_scripts

_RULE = "invalid-shell-option"
_LETTERS = frozenset("abefhkmnoprtuvxBCEHPT")
_NAMES = """
    allexport braceexpand emacs errexit errtrace functrace hashall histexpand history ignoreeof interactive-comments
    keyword monitor noclobber noexec noglob nolog notify nounset onecmd physical pipefail posix privileged verbose vi
    xtrace
    """.split()  # noqa: SIM905
_SHEBANG = re.compile(r"#![ \t]*(\S+)[ \t]+(\S.*)")
_SET_IN_SHEBANG = re.compile(r"#! *\S*/(?:env +)?bash( +)(?:(?:-[eEux]*o pipefail|-[eEux]+) *)+$", re.MULTILINE)


class _Fault(NamedTuple):
    cause: str
    remedy: str
    severity: Severity | None
    word: str = ""  # What to replace,
    meant: str | None = None  # and with what.


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_scripts(inspection, _problems)


def _problems(script: ScriptRun) -> Iterator[Problem]:
    if script.uses_shebang and (message := _shebang_fault(script.text.partition("\n")[0].strip())):
        remedy = "Name only the shell in the shebang, and put the options in a `set` command below it."
        yield replace(script.problem(_RULE, message, script.text.span(), remedy), fixes=_shebang_fixes(script))
    for argv, span in script.calls_of("set") if script.shell not in ("ksh", "zsh") else ():
        if fault := _set_fault(argv[1:]):
            problem = script.problem(
                _RULE, f"`{show(' '.join(argv))}` {fault.cause}", span, fault.remedy, fault.severity
            )
            yield replace(problem, fixes=_fixes(script, span, fault))


def _fixes(script: ScriptRun, span: Span, fault: _Fault) -> tuple[Fix, ...]:
    command = next((each.text for each in written_commands(script.text) if each.span == span), None)
    # A bare `-o` might have had any name, and `nopipefail` asks for the opposite.
    is_pipefail = str(fault.meant).endswith("pipefail") and not re.fullmatch(r"[-+]o|[-+]*no.*", fault.word)
    is_safe = is_pipefail and script.shell == "bash" and not script.is_sourced and not has_fragile_pipeline(script)
    return tuple(replace(fix, is_safe=is_safe) for fix in replace_word(command, fault.word, fault.meant))


def _shebang_fixes(script: ScriptRun) -> tuple[Fix, ...]:
    if not (found := _SET_IN_SHEBANG.match(script.text)):
        return ()
    moved = edit_text(script.text, *found.span(1), "\nset ")
    return make_fix("Move the options to a `set` command", moved, is_safe=not has_fragile_pipeline(script))


def _shebang_fault(line: str) -> str | None:
    """Linux passes all that follows the interpreter as one argument."""
    found = _SHEBANG.match(line)
    if not found or not is_known(line) or len(found[2].split()) < 2 or found[2].startswith(("-S", "--split", "-vS")):
        return None
    outcome = "finds no program of that name" if found[1].endswith("/env") else "refuses it"
    return f"Linux passes `{found[2]}` in the shebang as one argument, and {found[1]} {outcome}"


def _set_fault(words: list[str]) -> _Fault | None:
    pending, sign = list(words), ""  # That of the last option.
    while pending:
        word = pending.pop(0)
        if word in ("-", "--") or "$" in word or not is_known(word):
            return None
        if not word.startswith(("-", "+")):
            return _operand_fault(word, sign)
        sign = word[0]
        if wrong := next((letter for letter in word[1:] if letter not in _LETTERS), None):
            meant = nearest(word.lstrip("-+"), _NAMES)
            cause, remedy = (
                f"fails: `{word}` has `{wrong}`, which is no option",
                f"Write `-o {meant}`." if meant else "",
            )
            return _Fault(cause, remedy, None, word, _with_name(word, meant))
        if "o" not in word:
            continue
        if not pending or pending[0].startswith(("-", "+")):
            if len(word) > 2 or len(words) > 1:  # Alone, `set -o` is meant to print.
                cause = "names no option after the `o`, so it prints the options and does not set `pipefail`"
                remedy = f"Write `{word} pipefail`, or leave out the `o`."
                return _Fault(cause, remedy, Severity.WARNING, word, f"{word} pipefail")
        elif (name := pending.pop(0)) not in _NAMES and "$" not in name and is_known(name):
            meant = nearest(name, _NAMES)
            remedy = f"Did you mean `{meant}`?" if meant else ""
            return _Fault(f"fails: there is no option `{name}`", remedy, None, name, meant)
    return None


def _with_name(word: str, name: str | None) -> str | None:
    """`-euopipefail` keeps its letters, and `-pipefail` has none."""
    letters = word[1:].removesuffix(name or "").strip("-").removesuffix("o") if name and word.endswith(name) else ""
    return f"{word[0]}{letters}o {name}" if name else None


def _operand_fault(word: str, sign: str) -> _Fault | None:
    if word in _NAMES or (len(word) > 6 and nearest(word, ["pipefail"])):
        meant = word if word in _NAMES else "pipefail"
        cause = f"does not set `{meant}`: without `-o` the word becomes `$1`"
        option = f"{sign or '-'}o {meant}"
        return _Fault(cause, f"Write `{option}`.", Severity.WARNING, word, option)
    if not sign and re.fullmatch(r"[\u2013\u2014]\w+|[euxo]+", word):
        cause, meant = f"sets no option: `{word}` does not start with `-`", "-" + word.lstrip("\u2013\u2014")
        return _Fault(cause, "Start it with a plain hyphen.", Severity.WARNING, word, meant)
    return None
