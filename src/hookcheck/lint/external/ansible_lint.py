"""Drives ansible-lint."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hookcheck.lint.external.ansible_settings import AnsibleLintSettings
from hookcheck.lint.external.targets import FileKind
from hookcheck.lint.external.tool import Harvest, Tool, argument, batches
from hookcheck.model.finding import Problem, Severity
from hookcheck.model.rule import Page
from hookcheck.model.source import Span
from hookcheck.syntax.files import normal

NAME = "ansible-lint"
KINDS = frozenset(FileKind) - {FileKind.DATA}
_MANUAL = "https://docs.ansible.com/projects/lint/"
_CLEAN, _VIOLATIONS = 0, 2
_CRASHED_RULE = re.compile(r"Ignored exception from (\w+)\.\w+ while processing (.+?) \([\w-]*\): (.*)")
_RULE_CRASHED = Page(
    Severity.WARNING,
    "One rule of ansible-lint raised an exception, which ansible-lint only logs.",
    f"Upgrade ansible-lint, mend the rule if it is your own, or add it to `skip_list` in .ansible-lint. See {_MANUAL}",
)
_STOPPING = ("syntax-check", "load-failure", "internal-error")


def check(tool: Tool, targets: Mapping[Path, FileKind], start: Path, harvest: Harvest) -> None:
    settings = AnsibleLintSettings.around(start)
    paths = {argument(path, settings.directory): path for path in targets if not settings.excludes(path)}
    # Ansible looks for its configuration in the working directory alone.
    ansible_cfg = start / "ansible.cfg"
    variables = {"ANSIBLE_CONFIG": os.environ.get("ANSIBLE_CONFIG", str(ansible_cfg))} if ansible_cfg.is_file() else {}
    for batch in batches(paths):
        _check_batch(tool, {paths[name]: targets[paths[name]] for name in batch}, settings, variables, harvest)
        harvest.checked += len(batch)


def _check_batch(
    tool: Tool,
    targets: Mapping[Path, FileKind],
    settings: AnsibleLintSettings,
    variables: Mapping[str, str],
    harvest: Harvest,
) -> None:
    with TemporaryDirectory(prefix="hookcheck-") as scratch:
        copy = Path(scratch).resolve() / "ansible-lint.yml"
        copy.write_text(settings.with_kinds(targets), encoding="utf-8")
        # Its SARIF drops the message of a finding that has details.
        options = ["--offline", "--nocolor", "--format=codeclimate", f"--config-file={copy}"]
        names = [argument(path, settings.directory) for path in targets]
        done = tool.call([*options, "--", *names], settings.directory, variables)
    said = (done.stderr or done.stdout).replace(str(copy), str(settings.file or copy))
    given = {path.resolve(): path for path in targets}
    try:
        found = [(_problem(issue, settings, given), _page(issue)) for issue in json.loads(done.stdout)]
    except (ValueError, LookupError, TypeError):
        raise tool.failure(done.returncode, said, settings.file) from None
    for problem, page in found:
        harvest.add(problem, page)
    if done.returncode != _CLEAN and not (done.returncode == _VIOLATIONS and found):
        raise tool.failure(done.returncode, said, settings.file)
    for rule, name, reason in _CRASHED_RULE.findall(done.stderr):
        path = normal(settings.directory / name)
        message = f"ansible-lint's {rule} crashed, and did not check this file: {reason}"
        harvest.add(Problem(f"{NAME}/rule-crashed", message, Span(given.get(path.resolve(), path))), _RULE_CRASHED)


def _page(issue: Any) -> Page:
    tag, link = issue["check_name"], issue.get("url") or _MANUAL
    if tag == "syntax-check[unknown-module]":
        advice = (
            "Mend the module's name, install its collection with `ansible-galaxy collection install`, "
            "or list it under `mock_modules` in .ansible-lint."
        )
    elif tag.startswith(_STOPPING):
        advice = "Mend the file so that Ansible can load it, or list it under `exclude_paths` in .ansible-lint."
    else:
        advice = f"Change it as the rule's page shows, or add `{tag}` to `skip_list` in .ansible-lint."
    return Page(Severity.ERROR, f"ansible-lint's rule `{tag}`.", f"{advice} See {link}", f"See <{link}>.")


def _problem(issue: Any, settings: AnsibleLintSettings, given: Mapping[Path, Path]) -> Problem:
    tag, location = issue["check_name"], issue["location"]
    begin = location["positions"]["begin"] if "positions" in location else {"line": location["lines"]["begin"]}
    path = normal(settings.directory / os.path.expanduser(location["path"]))  # noqa: PTH111 (does not raise)
    span = Span(given.get(path.resolve(), path), max(begin["line"], 1), max(begin.get("column", 1), 1))
    parts = [issue["description"]]
    # Of a task without a name, the details are its arguments, which may be secret.
    if not (details := issue.get("content", {}).get("body", "")).startswith("Task/Handler:"):
        parts.append(details)
    message = ": ".join(dict.fromkeys(" ".join(part.split()).rstrip(".") for part in parts if part.strip()))
    if tag.startswith(_STOPPING):
        message += "; ansible-lint stopped here, and its other rules did not check this file"
    is_warning = issue["severity"] == "minor" and not settings.values.get("strict")
    return Problem(f"{NAME}/{tag}", message, span, severity=Severity.WARNING if is_warning else Severity.ERROR)
