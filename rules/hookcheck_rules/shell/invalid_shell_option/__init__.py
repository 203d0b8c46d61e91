import re
from collections.abc import Iterator

from hookcheck.api import Inspection, Problem, ScriptRun, Severity, is_known, nearest, show
from hookcheck_rules.shell.scripts import judge_scripts

_RULE = "invalid-shell-option"
_LETTERS = frozenset("abefhkmnoprtuvxBCEHPT")
_NAMES = """
    allexport braceexpand emacs errexit errtrace functrace hashall histexpand history ignoreeof interactive-comments
    keyword monitor noclobber noexec noglob nolog notify nounset onecmd physical pipefail posix privileged verbose vi
    xtrace
    """.split()  # noqa: SIM905
_SHEBANG = re.compile(r"#![ \t]*(\S+)[ \t]+(\S.*)")
_Fault = tuple[str, str, Severity | None]


def inspect(inspection: Inspection) -> Iterator[Problem]:
    return judge_scripts(inspection, _problems)


def _problems(script: ScriptRun) -> Iterator[Problem]:
    if script.uses_shebang and (message := _shebang_fault(script.text.partition("\n")[0].strip())):
        remedy = "Name only the shell in the shebang, and put the options in a `set` command below it."
        yield script.problem(_RULE, message, script.text.span(), remedy)
    for argv, span in script.calls_of("set") if script.shell not in ("ksh", "zsh") else ():
        if fault := _set_fault(argv[1:]):
            cause, remedy, severity = fault
            yield script.problem(_RULE, f"`{show(' '.join(argv))}` {cause}", span, remedy, severity)


def _shebang_fault(line: str) -> str | None:
    """Linux passes all that follows the interpreter as one argument."""
    found = _SHEBANG.match(line)
    if not found or not is_known(line) or len(found[2].split()) < 2 or found[2].startswith(("-S", "--split", "-vS")):
        return None
    outcome = "finds no program of that name" if found[1].endswith("/env") else "refuses it"
    return f"Linux passes `{found[2]}` in the shebang as one argument, and {found[1]} {outcome}"


def _set_fault(words: list[str]) -> _Fault | None:
    pending = list(words)
    while pending:
        word = pending.pop(0)
        if word in ("-", "--") or "$" in word or not is_known(word):
            return None
        if not word.startswith(("-", "+")):
            return _operand_fault(word, is_first=len(pending) + 1 == len(words))
        if wrong := next((letter for letter in word[1:] if letter not in _LETTERS), None):
            meant = nearest(word.lstrip("-+"), _NAMES)
            return f"fails: `{word}` has `{wrong}`, which is no option", f"Write `-o {meant}`." if meant else "", None
        if "o" not in word:
            continue
        if not pending or pending[0].startswith(("-", "+")):
            if len(word) > 2 or len(words) > 1:  # Alone, `set -o` is meant to print.
                cause = "names no option after the `o`, so it prints the options and does not set `pipefail`"
                return cause, f"Write `{word} pipefail`, or leave out the `o`.", Severity.WARNING
        elif (name := pending.pop(0)) not in _NAMES and "$" not in name and is_known(name):
            meant = nearest(name, _NAMES)
            return f"fails: there is no option `{name}`", f"Did you mean `{meant}`?" if meant else "", None
    return None


def _operand_fault(word: str, *, is_first: bool) -> _Fault | None:
    if word in _NAMES or (len(word) > 6 and nearest(word, ["pipefail"])):
        meant = word if word in _NAMES else "pipefail"
        return f"does not set `{meant}`: without `-o` the word becomes `$1`", f"Write `-o {meant}`.", Severity.WARNING
    if is_first and re.fullmatch(r"[\u2013\u2014]\w+|[euxo]+", word):
        return f"sets no option: `{word}` does not start with `-`", "Start it with a plain hyphen.", Severity.WARNING
    return None
