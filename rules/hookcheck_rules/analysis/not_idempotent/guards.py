"""Fixes that let a shell command be repeated."""

import re
from collections.abc import Iterator

from hookcheck.api import Activity, Fix, Span, Text, edit_text, make_fix, written_commands

_EXPANSION = r"\$\w+|\$\{\w+\}"
_BARE = r"[\w./=:,+@%-]+"
_LINE = rf"""(?P<line>'[^'\\\n]+'|"(?:[^"`\\$\n]|{_EXPANSION})+"|(?P<words>{_BARE}(?: {_BARE})*))"""
_FILE = rf"""(?P<file>(?:[\w./~@+-]|{_EXPANSION}|"(?:[\w ./@+-]|{_EXPANSION})+")+)"""
_APPEND = re.compile(
    rf"echo +(?!['\"]?-){_LINE} *(?:>> *|\| *(?P<sudo>sudo +)?tee +(?:-a|--append) +){_FILE}"
    r"(?: *> */dev/null)?(?=[ \t]*(?:$|;)|[ \t]+#)",
    re.MULTILINE,
)
# Anywhere else, as after `&&`, a `||` would bind to more than the append.
_STARTS_STATEMENT = re.compile(r"(?:\A|(?<![&|\\\s])[ \t]*\n|;|\bthen|\bdo|\belse|\{)\s*\Z")
_COMMENTS = re.compile(r"(?m)(?:^|[ \t])#.*")


def fixes_at(span: Span, activity: Activity) -> tuple[Fix, ...]:
    scripts = (run.text for run in activity.script_runs if run.text and run.text.span().path == span.path)
    return next((fixes for script in scripts for fixes in _fixes(script, span) if fixes), ())


def _fixes(script: Text, span: Span) -> Iterator[tuple[Fix, ...]]:
    for append in _APPEND.finditer(script):
        start, end = append.span()
        if script.span(start) <= span <= script.span(end - 1) and _is_statement(script, start, end):
            line = f"'{append['words']}'" if " " in (append["words"] or "") else append["line"]
            guard = f"{append['sudo'] or ''}grep -qsxF {line} {append['file']} || "
            yield make_fix("Append the line only if it is missing", edit_text(script, start, start, guard))
    for mkdir in re.finditer(r"\b(?:sudo +)?mkdir(?= )", script):
        if script.span(mkdir.start()) == span:
            yield make_fix("Add `-p`", edit_text(script, mkdir.end(), mkdir.end(), " -p"))


def _is_statement(script: Text, start: int, end: int) -> bool:
    """And whether all of it is written so. The guard must not copy what a template has put there."""
    return bool(
        _STARTS_STATEMENT.search(_COMMENTS.sub("", script[:start])[-1000:])
        and edit_text(script, start, end, script[start:end])
        and any(command.span == script.span(start) for command in written_commands(script))
    )
