"""Finds what Bash accepts and dash, the `/bin/sh` of Debian and Ubuntu, does not."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from hookcheck.syntax.shell import concrete, tree
from hookcheck.syntax.shell.parser import parse
from hookcheck.syntax.shell.walk import commands, every, filled_names


class Bashism(NamedTuple):
    offset: int
    construct: str
    portable: str  # What to write instead.
    breaks: bool = True  # False where dash carries on, and only gives another value.


_LIST = "`set --` or a list of words"
_BY_TOKEN = {
    "[[": ("`[[ ]]`", "`[ ]` or `case`"),
    "<<<": ("`<<<`", "a pipe from `printf`, or a here-document"),
    "<(": ("`<( )`", "a pipe or a temporary file"),
    ">(": ("`>( )`", "a pipe or a temporary file"),
    "&>": ("`&>`", "`>file 2>&1`"),
    "&>>": ("`&>>`", "`>>file 2>&1`"),
    "|&": ("`|&`", "`2>&1 |`"),
    ";&": ("`;&`", "`;;`"),
    ";;&": ("`;;&`", "`;;`"),
    "function": ("`function`", "`name() { ...; }`"),
    "select": ("`select`", "`read` and `case`"),
    "array": ("an array", _LIST),
    "c_style_for_statement": ("`for (( ))`", "`while`"),
}
_BUILTINS = {
    "source": "`.`",
    "let": "`name=$((...))`",
    "shopt": "`find` or `case`",
    "disown": "`nohup`",
    **dict.fromkeys(("pushd", "popd"), "`cd` in a subshell"),
    **dict.fromkeys(("mapfile", "readarray"), "`while read`"),
}
_OPTIONS = {
    "read": ("adeinNstu", "`read -r`"),
    "printf": ("v", "`name=$(printf ...)`"),
    "type": ("afpPt", "`command -v`"),
    "exec": ("acl", "`exec` without options"),
}
_VARIABLES = {
    **dict.fromkeys(("UID", "EUID"), "`$(id -u)`"),
    **dict.fromkeys(("HOSTTYPE", "MACHTYPE", "OSTYPE"), "`uname`"),
    **dict.fromkeys(("SECONDS", "EPOCHSECONDS"), "`date +%s`"),
    "HOSTNAME": "`$(hostname)`",
    "RANDOM": "`od` on /dev/urandom",
    "BASH_SOURCE": "`$0`",
    "PIPESTATUS": "`$?` after each command",
}
_OPERATORS = {"/": "`sed`", "^": "`tr`", ",": "`tr`", "@": "`printf`"}
_BRACES = re.compile(r"(?<![\\$])\{(?:[^{}\s]*,[^{}\s]*|\w+\.\.\w+(?:\.\.\d+)?)\}")
_ONLY_INPUT = re.compile(r"""\s*\$\(\s*<\s*(?:"[^"]*"|[^\s<("]+)\s*\)""")
_ARITHMETIC = re.compile(r"\*\*|\w(?:\+\+|--)\s*\)")
_MINDS_ITS_SHELL = re.compile(r"""(?m)^[^#\n]*(?:\$\{?BASH(?:_VERSION)?\b|\bexec\b.*\bbash\b.*\$\{?0\b)""")
_TRIES_PIPEFAIL = re.compile(r"\(\s*set -o pipefail\b|\bset [-+]o\s*\||\bcommand set\b")


def minds_its_shell(text: str) -> bool:
    """Whether a script looks for Bash, or starts itself again under it."""
    return ("BASH" in text or "exec" in text) and bool(_MINDS_ITS_SHELL.search(text))


@lru_cache(maxsize=512)
def bashisms(text: str) -> tuple[Bashism, ...]:
    body = parse(text).body
    found = [*_in_tokens(concrete.parse(text).root, text), *_in_commands(body, text), *_in_expansions(body)]
    return tuple(sorted(found))


def _in_tokens(root: Node, text: str) -> Iterator[Bashism]:
    pending = [(root, "")]
    while pending:
        node, parent = pending.pop()
        kind, start = node.type, node.start_byte
        if kind == "ERROR" or node.is_missing:
            continue
        pending += ((child, kind) for child in node.children)
        if kind in _BY_TOKEN:
            yield Bashism(start, *_BY_TOKEN[kind])
        elif kind == "((" and parent in ("test_command", "compound_statement"):
            yield Bashism(start, "`(( ))`", "`[ ]` or `$(( ))`")
        elif kind == "+=" and parent == "variable_assignment":
            yield Bashism(start, "`+=`", '`name="${name}more"`')
        elif kind == "subscript" and parent == "variable_assignment":
            yield Bashism(start, "an array", _LIST)
        elif kind == "ansi_c_string":
            yield Bashism(start, "`$'...'`", "`$(printf ...)`", breaks=False)
        elif kind == "command_substitution" and _ONLY_INPUT.fullmatch(text, start, node.end_byte):
            yield Bashism(start, "`$(<file)`", "`$(cat file)`", breaks=False)
        elif kind == "function_definition" and re.match(r"\w+[-.:][\w.:-]*\s*\(", text[start : start + 200]):
            yield Bashism(start, "punctuation in a function's name", "letters, digits and `_`")
        elif kind == "declaration_command" and (
            declared := re.match(
                r"(?:declare|typeset)\b|(?:local|export|readonly) +-[aAfinrx]", text[start : start + 20]
            )
        ):
            yield Bashism(start, f"`{declared[0]}`", "a plain assignment")


def _in_commands(body: tree.Block, text: str) -> Iterator[Bashism]:
    functions = {function.name for function in every(tree.FunctionDefinition, body)}
    for argv, command in commands(body):
        if argv[0] not in functions and not ("pipefail" in argv and _TRIES_PIPEFAIL.search(text)):
            yield from _in_arguments(argv[0], argv[1:], command.offset)
        if argv[0] != "[[":
            yield from _in_words(command.words)
    for loop in every(tree.For, body):
        yield from _in_words(loop.words)


def _in_arguments(name: str, args: Sequence[str], offset: int) -> Iterator[Bashism]:
    flags = "".join(word[1:] for word in args if re.fullmatch(r"-[A-Za-z]+\d*", word))
    if name in _BUILTINS:
        yield Bashism(offset, f"`{name}`", _BUILTINS[name])
    elif name in _OPTIONS and args and args[0].startswith("-"):
        letters, portable = _OPTIONS[name]
        given = flags if name == "read" else "" if args[0].startswith("--") else args[0][1:2]
        if letter := next((each for each in given if each in letters), None):
            yield Bashism(offset, f"`{name} -{letter}`", portable)
    elif name in ("[", "test") and "==" in args[1:-1] and "=" not in args:
        yield Bashism(offset, "`==` in a test", "`=`")
    elif name == "echo" and args and re.fullmatch(r"-n?[eE]n?", args[0]):
        yield Bashism(offset, f"`echo {args[0]}`", "`printf`", breaks=False)
    elif name == "set" and "--" not in args:
        if option := next((word for word in args if word in ("pipefail", "errtrace", "functrace")), None):
            yield Bashism(offset, f"`set -o {option}`", "`set -e` and a check of each command")
        elif "E" in flags:
            yield Bashism(offset, "`set -E`", "`set -e`")
    elif name == "trap" and (signal := next((s for s in args[1:] if re.fullmatch(r"ERR|DEBUG|RETURN|SIG\w+", s)), "")):
        portable = signal[3:] if signal.startswith("SIG") else "EXIT"
        yield Bashism(offset, f"a trap on `{signal}`", f"a trap on `{portable}`", breaks=False)


def _in_words(words: Sequence[tree.Word]) -> Iterator[Bashism]:
    for word in words:
        bare = "".join(part.text if isinstance(part, tree.LiteralPart) and not part.quoted else "_" for part in word)
        if "{" in bare and "{{" not in bare and _BRACES.search(bare):
            yield Bashism(word[0].offset, "brace expansion", "each word in full, or `seq`", breaks=False)


def _in_expansions(body: tree.Block) -> Iterator[Bashism]:
    for use in every(tree.Parameter, body):
        name, operator = use.name, use.operator
        if use.subscript is not None:
            yield Bashism(use.offset, f"`${{{name}[...]}}`", _LIST)
        elif use.prefix == "!":
            yield Bashism(use.offset, f"`${{!{name}}}`", "`eval`")
        elif portable := "`cut`" if operator == ":" else _OPERATORS.get(operator[:1]):
            yield Bashism(use.offset, f"`${{{name}{operator}{'...' if use.argument else ''}}}`", portable)
        elif name in _VARIABLES and not operator and not _is_set(name, body):
            yield Bashism(use.offset, f"`${name}`", _VARIABLES[name], breaks=False)
    for sum_ in every(tree.Arithmetic, body):
        if sum_.text.lstrip().startswith("$") and _ARITHMETIC.search(sum_.text):
            yield Bashism(sum_.offset, "`**`, `++` or `--` in arithmetic", "`*`, `+ 1` or `- 1`")


def _is_set(name: str, body: tree.Block) -> bool:
    return any(each.name == name for each in every(tree.Assignment, body)) or name in filled_names(body)
