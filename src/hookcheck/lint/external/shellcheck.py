"""Drives ShellCheck, on copies of the shell code that the analysis has met."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hookcheck.effects.scripts import ScriptRun
from hookcheck.lint.external.tool import Harvest, Tool, batches, nearest_file
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.holes import replaced
from hookcheck.model.rule import Page
from hookcheck.model.source import FileText, Span
from hookcheck.syntax.files import Files

NAME = "shellcheck"
_CONFIGURATIONS = (".shellcheckrc", "shellcheckrc")
_DIALECTS = {"sh": "sh", "ash": "dash", "dash": "dash", "bash": "bash", "ksh": "ksh"}
_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARNING}
# They are about sourced files, which a copy cannot reach. Those of the project are checked on their own.
_EXCLUDED = "SC1090,SC1091"
_UNUSED, _UNASSIGNED = 2034, 2154
# They say that a word is constant or has the wrong form, which is no fault in what a template has put there.
_OF_CONSTANTS = frozenset({2041, 2043, 2050, 2078, 2157, 2170, 2193, 2194, 2195, 2242, 2309})
# What says the same as a rule of ours: anywhere in that script, or on that line.
_SAME_IN_SCRIPT = {
    "bash-syntax-in-sh": re.compile(r"SC(3\d{3}|2039|211[23])"),
    "shell-syntax-error": re.compile(r"SC1(009|0[1-8]\d|1[0-4]\d)"),
    "crlf-in-script": re.compile("SC1017"),
}
_SAME_IN_LINE = {"unset-shell-variable": re.compile("SC(215[34]|2031)"), "invalid-shell-option": re.compile("SC2096")}


def check(
    tool: Tool, scripts: Iterable[ScriptRun], ours: Sequence[Problem], start: Path, files: Files, harvest: Harvest
) -> None:
    # Code that other code puts together has no place of its own, and ShellCheck sees it as a string there.
    wanted = [each for each in scripts if each.shell in _DIALECTS and not each.is_computed]
    by_place: dict[Span, ScriptRun] = {}
    for script in wanted:
        by_place.setdefault(script.text.span(), script)
    copies = {f"{index}.sh": script for index, script in enumerate(by_place.values())}
    _, configuration = nearest_file(start, _CONFIGURATIONS) or (start, None)
    with TemporaryDirectory(prefix="hookcheck-") as temporary:
        directory = Path(temporary)
        if configuration:
            (directory / ".shellcheckrc").write_bytes(configuration.read_bytes())
        for name, script in copies.items():
            stand_in = replaced(script.text, lambda hole: "x" * len(hole))
            (directory / name).write_bytes(stand_in.encode(errors="replace"))
        for dialect in sorted({_DIALECTS[script.shell] for script in copies.values()}):
            for batch in batches(name for name, script in copies.items() if _DIALECTS[script.shell] == dialect):
                harvest.checked += len(batch)
                for comment in _comments(tool, [f"--shell={dialect}", *batch], directory, configuration):
                    for problem in _problems(comment, copies[comment["file"]], ours, files):
                        harvest.add(problem, _page(problem))


def _comments(tool: Tool, arguments: Sequence[str], directory: Path, configuration: Path | None) -> list[Any]:
    done = tool.call(["--format=json1", f"--exclude={_EXCLUDED}", *arguments], directory)
    try:
        comments = list(json.loads(done.stdout)["comments"])
    except (ValueError, KeyError, TypeError):
        raise tool.failure(done.returncode, done.stderr or done.stdout, configuration) from None
    if done.returncode != bool(comments):
        raise tool.failure(done.returncode, done.stderr, configuration)
    if broken := next((each for each in comments if each["code"] == 1134), None):  # Its configuration.
        raise tool.failure(done.returncode, broken["message"], configuration)
    return comments


def _problems(comment: Any, script: ScriptRun, ours: Sequence[Problem], files: Files) -> Iterator[Problem]:
    text, code = script.text, comment["code"]
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    offset = min(starts[min(comment["line"], len(starts)) - 1] + comment["column"] - 1, len(text) - 1)
    span, rule = text.span(offset), f"SC{code}"
    shares_variables = script.is_sourced or bool(script.sourced)
    is_given = comment["message"].partition(" ")[0] in script.environment
    if (code in (_UNUSED, _UNASSIGNED) and shares_variables) or (code == _UNASSIGNED and is_given):
        return
    if code in _OF_CONSTANTS and not isinstance(text, FileText) and _is_templated(span, files):
        return
    first, last = text.span(), text.span(len(text) - 1)
    for problem in (each for each in ours if each.span.path == span.path):
        same = _SAME_IN_SCRIPT.get(problem.rule) if first <= problem.span <= last else None
        same = same or (_SAME_IN_LINE.get(problem.rule) if problem.span.line == span.line else None)
        if same and same.fullmatch(rule):
            return
    severity = _SEVERITIES.get(comment["level"], Severity.NOTE)
    if script.is_rough and code < 2000:  # Both sides of a template's `if` together need not parse.
        severity = Severity.NOTE
    yield Problem(f"{NAME}/{rule}", comment["message"], span, severity=severity)


def _is_templated(span: Span, files: Files) -> bool:
    line = "".join(files.glance(span.path).split("\n")[span.line - 1 : span.line])
    return "{{" in line or "${" in line


def _page(problem: Problem) -> Page:
    code = problem.rule.partition("/")[2]
    link = f"https://www.shellcheck.net/wiki/{code}"
    remedy = f"Change the code, or put `# shellcheck disable={code}` on the line before. See {link}"
    return Page(Severity.WARNING, f"ShellCheck's check {code}.", remedy, f"See <{link}>.")
