"""Drives yamllint."""

import re
from collections.abc import Mapping
from pathlib import Path

from hookcheck.lint.external.targets import FileKind
from hookcheck.lint.external.tool import Harvest, Tool, argument, batches, nearest_file
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.rule import Page
from hookcheck.model.source import Span

NAME = "yamllint"
KINDS = frozenset(FileKind) - {FileKind.ROLE}
_CONFIGURATIONS = (".yamllint", ".yamllint.yaml", ".yamllint.yml")
_MANUAL = "https://yamllint.readthedocs.io/en/stable/"
# A message can quote a key, and so span lines.
_FINDING = re.compile(r"^([^\n]+?):(\d+):(\d+): \[(warning|error)\] (.*?) \(([a-z-]+)\)$", re.MULTILINE | re.DOTALL)


def check(tool: Tool, targets: Mapping[Path, FileKind], start: Path, harvest: Harvest) -> None:
    directory, configuration = nearest_file(start, _CONFIGURATIONS, Path.home()) or (start, None)
    for batch in batches(argument(path, directory) for path in targets):
        listed = tool.call(["--list-files", "--", *batch], directory)
        if listed.returncode:
            raise tool.failure(listed.returncode, listed.stderr, configuration)
        harvest.checked += len(set(listed.stdout.splitlines()).intersection(batch))
        done = tool.call(["--format=parsable", "--", *batch], directory)
        found = _FINDING.findall(done.stdout)
        for name, line, column, level, message, rule in found:
            page, span = _page(rule), Span(directory / name, int(line), max(int(column), 1))
            harvest.add(Problem(f"{NAME}/{rule}", message, span, severity=Severity(level)), page)
        # Python exits with 1 after a traceback, as yamllint does after an error.
        expected = int(any(level == "error" for _, _, _, level, _, _ in found))
        if done.returncode != expected or "Traceback (most" in done.stderr or (done.stdout.strip() and not found):
            raise tool.failure(done.returncode, done.stderr or done.stdout, configuration)


def _page(rule: str) -> Page:
    if rule == "syntax":
        return Page(Severity.ERROR, "yamllint cannot parse the file.", f"Mend the YAML. See {_MANUAL}")
    link = f"{_MANUAL}rules.html#module-yamllint.rules.{rule.replace('-', '_')}"
    remedy = f"Change the text, or set `{rule}` under `rules:` in .yamllint. See {link}"
    return Page(Severity.ERROR, f"yamllint's rule `{rule}`.", remedy, f"See <{link}>.")
