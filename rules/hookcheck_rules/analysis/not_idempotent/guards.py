"""Fixes that let a shell command be repeated."""

import re
from collections.abc import Iterator, Sequence

from hookcheck.api import Activity, Fix, Span, Text, edit_text, make_fix, written_commands

_EXPANSION = r"\$\w+|\$\{\w+\}"
_BARE = r"[\w./=:,+@%-]+"
_QUOTED = rf"""'[^'\\\n]+'|"(?:[^"`\\$\n]|\\["$`]|{_EXPANSION})+\""""
_FILE = rf"""(?P<file>(?:[\w./~@+-]|{_EXPANSION}|"(?:[\w ./@+-]|{_EXPANSION})+")+)"""
_TEE = r"(?P<sudo>sudo +)?tee +(?:-a|--append) +"
_QUIET = r"(?: *[12&]?> *(?:/dev/null|&1))*"
_INTO_FILE = rf" *(?:>> *|\| *{_TEE}){_FILE}{_QUIET}"
_END = r"(?=[ \t]*(?:$|;|&&|\|\|)|[ \t]+#)"
_HERE = r""" *<<(?P<tabs>-?) *["']?(?P<mark>\w+)["']?"""
_BODY = r"(?=[ \t]*\n(?P<body>(?:.*\n)*?)\t*(?P=mark)$)"
_APPENDS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"""echo +(?!['"]?-)(?:(?P<word>{_QUOTED}|{_BARE})|(?P<text>{_BARE}(?: {_BARE})+)){_INTO_FILE}{_END}""",
        rf"""printf +(['"])%s\\n\1 +(?!['"]?-)(?P<word>{_QUOTED}|{_BARE}){_INTO_FILE}{_END}""",
        rf"""printf +(['"])(?P<text>(?!-)[^'"`$%\\\n]+)\\n\1{_INTO_FILE}{_END}""",
        rf"cat{_HERE}{_INTO_FILE}{_BODY}",
        rf"(?:cat *>> *|{_TEE}){_FILE}{_QUIET}{_HERE}{_QUIET}{_BODY}",
    )
]
_PLAIN_LINE = re.compile(r"(?!-)[^'`$\\]*\w[^'`$\\]*")
_STARTS_STATEMENT = re.compile(r"(?:\A|(?<![&|\\\s])[ \t]*\n|;|\bthen|\bdo|\belse|\{)\s*\Z")
_COMMENTS = re.compile(r"(?m)(?:^|[ \t])#.*")


def fixes_at(span: Span, activity: Activity) -> tuple[Fix, ...]:
    scripts = [run.text for run in activity.script_runs if run.text and run.text.span().path == span.path]
    return next((fixes for script in scripts for fixes in _fixes(script, span, scripts) if fixes), ())


def _fixes(script: Text, span: Span, neighbours: Sequence[Text]) -> Iterator[tuple[Fix, ...]]:
    for append in _appends(script):
        if script.span(append.start()) <= span <= script.span(append.end() - 1):
            yield _guarded(script, append, neighbours)
    for mkdir in re.finditer(r"\b(?:sudo +)?mkdir(?= )", script):
        if script.span(mkdir.start()) == span:
            yield make_fix("Add `-p`", edit_text(script, mkdir.end(), mkdir.end(), " -p"))


def _appends(script: Text) -> Iterator[re.Match[str]]:
    return (found for pattern in _APPENDS for found in pattern.finditer(script))


def _guarded(script: Text, append: re.Match[str], neighbours: Sequence[Text]) -> tuple[Fix, ...]:
    (start, end), parts = append.span(), append.groupdict()
    text = _telling_line(script, append) if "body" in parts else parts.get("text")
    line = f"'{text}'" if text else parts.get("word")
    is_command = any(command.span == script.span(start) for command in written_commands(script))
    if not line or not is_command or not _is_written(script, start, end):
        return ()
    if len(_places_that_append(line.strip("'\""), parts["file"], neighbours)) > 1:  # A guard would drop the second.
        return ()
    title, guard = "Append only what is missing", f"{parts['sudo'] or ''}grep -qsxF {line} {parts['file']} || "
    before = _COMMENTS.sub("", script[:start])[-1000:]
    if _STARTS_STATEMENT.search(before):
        return make_fix(title, edit_text(script, start, start, guard))
    if before.rstrip().endswith("&&"):  # Without braces, the append would run when the command before it fails.
        return make_fix(title, edit_text(script, start, start, f"{{ {guard}"), edit_text(script, end, end, "; }"))
    return ()


def _places_that_append(line: str, file: str, scripts: Sequence[Text]) -> set[Span]:
    return {
        script.span(append.start())
        for script in scripts
        if file in script
        for append in _appends(script)
        if append["file"] == file and line.strip() in _lines(append)
    }


def _lines(append: re.Match[str]) -> list[str]:
    parts = append.groupdict()
    text = parts.get("body") or parts.get("text") or parts.get("word") or ""
    return [line.strip("'\"").strip() for line in text.split("\n")]


def _telling_line(script: Text, append: re.Match[str]) -> str | None:
    """The longest line of a here-document that is appended as it stands: the least likely to be there already."""
    lines = re.compile(r"[^\t\n].*" if append["tabs"] else r".+").finditer(script, *append.span("body"))
    plain = (line[0] for line in lines if _PLAIN_LINE.fullmatch(line[0]) and _is_written(script, *line.span()))
    return max(plain, key=len, default=None)


def _is_written(script: Text, start: int, end: int) -> bool:
    """The guard must not copy what a template has put there."""
    return edit_text(script, start, end, script[start:end]) is not None
