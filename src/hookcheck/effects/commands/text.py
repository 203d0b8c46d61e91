"""Commands that print or filter text."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from hookcheck.effects.commands import options
from hookcheck.effects.commands.options import Options, Syntax
from hookcheck.effects.commands.outcomes import written
from hookcheck.effects.commands.processes import pid_of
from hookcheck.effects.commands.regex import compile_safe, from_posix
from hookcheck.effects.commands.streams import FOUND, concatenate, derived, read_input
from hookcheck.model.effect import Change, Guard, Resource, Test, Verb
from hookcheck.model.grammar import Command, CommandGrammar, Outcome, Output, Verdict
from hookcheck.model.holes import Hole, hole_names, is_known
from hookcheck.model.source import Piece, SplicedText, Text

_ESCAPE = re.compile(r"\\(0?[0-7]{1,3}|x[0-9a-fA-F]{1,2}|[abefnrtv\\])")
_CONTROLS = dict(zip("abefnrtv\\", "\a\b\x1b\f\n\r\t\v\\", strict=True))
_CONVERSION = re.compile(r"(%[-+ #0]*\d*(?:\.\d+)?(?:\([^)]*\))?[a-zA-Z%])")
_MAX_SEQUENCE = 20
_OBJECT_NAMES = re.compile(rf"(?:[a-z]+/{re.escape(FOUND)}\n?)+")  # As `kubectl get -o name` lists them.
_GREP_RESHAPING = ("-c", "--count", "-o", "--only-matching", "-q", "--quiet", "--silent", "-n", "--line-number")
_GREP = Syntax(
    "-e --regexp -f --file -m --max-count -A --after-context -B --before-context -C --context --include --exclude "
    "--exclude-dir -d --directories -D --label --binary-files",
    """
    -E --extended-regexp -F --fixed-strings -G -P --perl-regexp -i --ignore-case -v --invert-match -w --word-regexp -x
    --line-regexp -c --count -l --files-with-matches -L -o --only-matching -q --quiet --silent -s --no-messages -H -h -n
    --line-number -r -R --recursive -a --text -I -z -b -Z --color --colour --line-buffered
    """,
)
_AWK_REDIRECTION = re.compile(r'\bprintf?\b[^;{}\n]*?(>>?)\s*"(/[^"]*)"')
_AWK_COMMAND = re.compile(r'\bsystem *\(|(?<!\|)\|&?\s*getline|\bprintf?\b(?:[^;{}"\n]|"[^"]*")*?(?<!\|)\|(?!\|)')

# Filters whose output is not worked out, with their options that take a value.
_OPAQUE_FILTERS = {
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum", "wc", "rev", "tac", "nl", "strings"), ""),
    **dict.fromkeys(("base32", "fold"), "-w"),
    "column": "-s -o",
    "hexdump": "-e -n -s",
    "od": "-A -N -j -t",
    "paste": "-d",
    "xxd": "-l -c -s -g",
}


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return _CONTROLS.get(code) or chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))

    plain = _ESCAPE.sub(character, text)
    if plain == text:
        return text
    return SplicedText([Piece(plain, text, copied=False)]) if isinstance(text, Text) else plain


def _echo(command: Command) -> Iterator[Outcome]:
    words, flags = command.args, ""
    while words and re.fullmatch("-[neE]+", words[0]):
        words, flags = words[1:], flags + words[0]
    parts = [part for word in words for part in (" ", _unescape(word) if "e" in flags else word)]
    yield Output(concatenate([*parts[1:], "" if "n" in flags else "\n"]))
    yield Verdict(succeeds=True)


def _printf(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args, "-v", stop_at_operand=True)
    template, values = _unescape(parsed.operand(0)), list(parsed.operands[1:])
    parts: list[str] = []
    while not parts or values:
        waiting = len(values)
        for index, piece in enumerate(_CONVERSION.split(template) if "%" in template else [template]):
            parts.append(_convert(piece, values) if index % 2 else piece)
        if len(values) == waiting:
            break
    yield Output("" if parsed.has("-v") else concatenate(parts))
    yield Verdict(succeeds=True)


def _convert(conversion: str, values: list[str]) -> str:
    if conversion == "%%":
        return "%"
    value = values.pop(0) if values else ""
    if conversion.endswith(")T"):
        return Hole.VOLATILE.named("date")
    return _unescape(value) if conversion.endswith("b") else value


def _cat(command: Command) -> Iterator[Outcome]:
    yield Output(read_input(command, options.parse(command.args).operands))


def _volatile(command: Command) -> Iterator[Outcome]:
    yield Output(Hole.VOLATILE.named(command.name) + "\n")


def _date(command: Command) -> Iterator[Outcome]:
    parsed = Syntax("-d --date -r --reference -s --set -f --file", attached="-I").parse(command.args)
    moment = parsed.value("-d", "--date") or ""
    if parsed.has("-r", "--reference") or parsed.operand(0) in ("+%Z", "+%z", "+%:z"):
        return
    if re.match(r"@|\d{4}-", moment) or not is_known(moment):
        yield Output(derived("date", moment) + "\n")
    else:
        yield from _volatile(command)


def _mktemp(command: Command) -> Iterator[Outcome]:
    yield Output(Hole.SCRATCH.named("mktemp") + "\n")


def _basename(command: Command) -> Iterator[Outcome]:
    parsed = Syntax("-s --suffix").parse(command.args)
    if parsed.unknown or len(parsed.operands) > (1 if parsed.given else 2):
        yield Output(derived("basename", "".join(command.args)) + "\n")
        return
    name = posixpath.basename(parsed.operand(0).rstrip("/"))
    yield Output(name.removesuffix(parsed.value("-s", "--suffix") or parsed.operand(1)) + "\n")


def _dirname(command: Command) -> Iterator[Outcome]:
    path = options.parse(command.args).operand(0)
    yield Output(
        (posixpath.dirname(path.rstrip("/") or path) or ("." if is_known(path) else derived("dirname", path))) + "\n"
    )


def _seq(command: Command) -> Iterator[Outcome]:
    if 0 < len(command.args) <= 3 and all(re.fullmatch(r"[0-9]{1,9}", word) for word in command.args):
        *leading, last = map(int, command.args)
        first, step = (*leading, 1, 1)[:2]
        if len(numbers := range(first, last + 1, step or 1)) <= _MAX_SEQUENCE:
            yield Output("".join(f"{number}\n" for number in numbers))
            return
    yield Output(Hole.UNKNOWN.named("seq") + "\n")


def _which(command: Command) -> Iterator[Outcome]:
    yield Output("".join(posixpath.join("/usr/bin", name) + "\n" for name in options.parse(command.args).operands))


def _found_in(directory: str) -> str:
    return posixpath.join(directory, FOUND)


def _ls(command: Command) -> Iterator[Outcome]:
    parsed = options.parse(command.args)
    if len(parsed.operands) == 1 and "*" in parsed.operand(0) and not parsed.has("-l"):
        yield Output(_found_in(posixpath.dirname(parsed.operand(0))))


def _grep(command: Command) -> Iterator[Outcome]:
    parsed = _GREP.parse(command.args)
    patterns, files = parsed.values("-e", "--regexp"), parsed.operands
    if not patterns and not parsed.has("-f", "--file"):
        patterns, files = list(files[:1]), files[1:]
    text = read_input(command, files)
    lists_processes = any(name.partition("_")[0] in ("ps", "docker", "crictl") for name in hole_names(text))
    if lists_processes and patterns and not parsed.has("-v", "--invert-match"):
        yield Output(pid_of(patterns[0]))
    elif parsed.has("-l", "-L") and len(files) == 1:
        yield Output(_found_in(files[0] if parsed.has("-r", "-R") else posixpath.dirname(files[0])))
    elif _OBJECT_NAMES.fullmatch(text) and not parsed.has(*_GREP_RESHAPING):
        yield Output(text)
    else:
        yield Output(derived("grep", text))
    if len(files) != 1 or files[0] == "-" or parsed.has("-r", "-R", "--recursive"):
        yield Verdict(on_failure=(Guard(Test.PROBE),))
        return
    pattern = _grep_pattern(command.name, parsed, patterns)
    missed = Guard(Test.PROBE) if pattern is None else Guard(Test.NO_MATCH, files[0], pattern)
    yield Verdict(on_success=(Guard(Test.EXISTS, files[0], pattern or ""),), on_failure=(missed,))


def _grep_pattern(name: str, parsed: Options, patterns: list[str]) -> str | None:
    if not patterns or parsed.unknown or parsed.has("-v", "--invert-match", "-z", "-L", "-f", "--file"):
        return None
    if not all(map(is_known, patterns)):
        return ""
    lines = "\n".join(patterns).split("\n")
    if name == "fgrep" or parsed.has("-F", "--fixed-strings"):
        lines = [re.escape(line) for line in lines]
    elif not parsed.has("-P", "--perl-regexp"):
        lines = [from_posix(line, extended=name == "egrep" or parsed.has("-E", "--extended-regexp")) for line in lines]
    pattern = "|".join(lines)
    if parsed.has("-x", "--line-regexp"):
        pattern = f"^(?:{pattern})$"
    elif parsed.has("-w", "--word-regexp"):
        pattern = rf"(?<!\w)(?:{pattern})(?!\w)"
    if parsed.has("-i", "--ignore-case"):
        pattern = f"(?i:{pattern})"
    return pattern if compile_safe(pattern) else None


def _filter(
    syntax: Syntax, compute: Callable[[Options, str], str | None] | None = None, skip: int = 0
) -> CommandGrammar:
    """A filter whose files follow `skip` other operands.

    `compute` gives its output for known input, where it can. It is not asked if there is an option that `syntax` lacks.
    """

    def grammar(command: Command) -> Iterator[Outcome]:
        parsed = syntax.parse(command.args)
        text, spelling = read_input(command, parsed.operands[skip:]), "".join(command.args)
        is_plain = is_known(text) and is_known(spelling) and not parsed.unknown
        result = compute(parsed, text) if compute and is_plain else None
        yield Output(derived(command.name, text + spelling) if result is None else result)

    return grammar


def _head(command: Command) -> Iterator[Outcome]:
    """Some of the paths that `find` printed are still in the directory that it searched."""
    text = read_input(command, options.parse(command.args, "-n -c --lines --bytes").operands)
    yield Output(text if text.rstrip("\n").endswith(FOUND) else derived(command.name, text + "".join(command.args)))


def _lines(lines: Sequence[str]) -> str:
    return "".join(line + "\n" for line in lines)


def _tr(parsed: Options, text: str) -> str | None:
    cases = {"[:upper:]": "A-Z", "[:lower:]": "a-z"}
    old, new = (cases.get(parsed.operand(index)) or _unescape(parsed.operand(index)) for index in (0, 1))
    if (old, new) in (("A-Z", "a-z"), ("a-z", "A-Z")):
        return text.lower() if old == "A-Z" else text.upper()
    if re.search(r".-.|\[:", old + new):
        return None
    return text.translate({ord(char): new[index : index + 1] or new[-1:] for index, char in enumerate(old)})


def _cut(parsed: Options, text: str) -> str | None:
    delimiter, field = parsed.value("-d", "--delimiter") or "\t", parsed.value("-f", "--fields") or ""
    if not re.fullmatch("[1-9]", field):
        return None
    rows = [line.split(delimiter) for line in text.splitlines()]
    return _lines(["".join(row if len(row) == 1 else row[int(field) - 1 : int(field)]) for row in rows])


def _base64(parsed: Options, text: str) -> str | None:
    import base64

    try:
        return base64.b64decode(text).decode() if parsed.has("-d", "--decode") else None
    except ValueError:
        return None


def _keeping_lines(command: Command, files: Sequence[str]) -> list[str]:
    """The lines of a filter's input. Those that are known pass through, as they may be planted code."""
    lines = read_input(command, files).splitlines()
    return [line if is_known(line) else _rename_holes(command.name, line) for line in lines]


def _rename_holes(tool: str, line: str) -> str:
    for kind in Hole:
        line = line.replace(kind, f"{kind}{tool}_")
    return line


def _sort(command: Command) -> Iterator[Outcome]:
    parsed = Syntax(
        "-o --output -k --key -t --field-separator -T -S", "-u --unique -r --reverse -R --random-sort"
    ).parse(command.args)
    unique = parsed.has("-u", "--unique")
    lines = _keeping_lines(command, parsed.operands) if unique else read_input(command, parsed.operands).splitlines()
    text = _lines(sorted(set(lines) if unique else lines, reverse=parsed.has("-r", "--reverse")))
    if parsed.has("-R", "--random-sort"):
        text = Hole.VOLATILE.named("sort")
    target = parsed.value("-o", "--output")
    if target is None:
        yield Output(text)
    elif target in parsed.operands:
        yield Change(Verb.EDIT, Resource.FILE, target, "" if unique else None, removes="^" if unique else "")
    else:
        yield Change(Verb.WRITE, Resource.FILE, target, text)


def _uniq(command: Command) -> Iterator[Outcome]:
    parsed = Syntax("-f --skip-fields -s --skip-chars -w --check-chars").parse(command.args)
    text = _lines([line for line, _ in groupby(_keeping_lines(command, parsed.operands[:1]))])
    if parsed.given and is_known(text):
        text = derived("uniq", text)
    yield written(parsed.operand(1), text) if parsed.operand(1) else Output(text)


def _envsubst(command: Command) -> Iterator[Outcome]:
    text = _rename_holes(command.name, read_input(command, ()))
    yield Output(re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda name: Hole.UNKNOWN.named(name[1] or name[2]), text))


def _awk(command: Command) -> Iterator[Outcome]:
    parsed = Syntax("-F --field-separator -v --assign -f --file -i --include -e --source").parse(command.args)
    has_program = parsed.has("-f", "--file", "-e", "--source")
    program = "\n".join(parsed.values("-e", "--source")) if has_program else parsed.operand(0)
    files = parsed.operands[0 if has_program else 1 :]
    in_place = any(name.startswith("inplace") for name in parsed.values("-i", "--include"))
    if in_place:
        yield from (Change(Verb.EDIT, Resource.FILE, file) for file in files)
    for operator, path in _AWK_REDIRECTION.findall(program):
        yield Change(Verb.APPEND if operator == ">>" else Verb.WRITE, Resource.FILE, path)
    if in_place or _AWK_COMMAND.search(program):
        yield Change(Verb.RUN, Resource.CODE, "an awk program")
    yield Output(derived("awk", read_input(command, files) + "".join(command.args)))


GRAMMARS: dict[str, CommandGrammar] = {
    **{name: _filter(Syntax(valued)) for name, valued in _OPAQUE_FILTERS.items()},
    **dict.fromkeys(("head", "tail"), _head),
    **dict.fromkeys(("uuidgen", "uuid", "dbus-uuidgen", "shuf", "pwgen", "apg", "makepasswd", "mcookie"), _volatile),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _grep),
    **dict.fromkeys(("awk", "gawk", "mawk"), _awk),
    "base64": _filter(Syntax("-w --wrap", "-d --decode"), _base64),
    "basename": _basename,
    "cat": _cat,
    "cut": _filter(Syntax("-d --delimiter -f --fields -c --characters -b --bytes"), _cut),
    "date": _date,
    "dirname": _dirname,
    "echo": _echo,
    "envsubst": _envsubst,
    "ls": _ls,
    "mktemp": _mktemp,
    "printf": _printf,
    "seq": _seq,
    "sort": _sort,
    "tr": _filter(Syntax(switches="-d --delete"), _tr, skip=2),
    "uniq": _uniq,
    "which": _which,
}
