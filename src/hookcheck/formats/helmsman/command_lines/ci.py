"""Follows the jobs of a CI file. GitHub's and GitLab's matrices and inputs are known; of others, the usual keys."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import Any

from hookcheck.formats.helmsman.command_lines.shell import Search, States
from hookcheck.formats.helmsman.command_lines.state import ShellState, distinct, unknown
from hookcheck.formats.helmsman.command_lines.tree import CHECKOUT_VARIABLES, CI_DIRECTORIES, joined
from hookcheck.model import limits
from hookcheck.model.holes import is_known
from hookcheck.model.source import Span
from hookcheck.syntax.data import listed, span_of

_CODE = ("before_script", "script", "run", "command", "commands", "cmd", "cmds", "bash", "sh", "shell", "inlineScript")
_VARIABLES = ("variables", "env", "environment", "vars")
_DIRECTORIES = ("working-directory", "working_directory", "workingDirectory", "dir", "chdir")
_EXPRESSION = re.compile(r"\$?\{\{(.*?)\}\}|<< *((?:parameters|pipeline)\.[\w.-]+) *>>|\$\[\[(.*?)\]\]")
_REFERENCE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_GROOVY_STEP = re.compile(r"""\bsh\b[ (]*(?:script: *)?('''|\"\"\"|'|")(.*?)\1""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Scope:
    top: str  # What working directories start from.
    cwd: str
    variables: Mapping[str, Any]  # As written.
    context: Mapping[str, str]  # What an expression such as `matrix.env` stands for.

    def filled(self, value: object, known: Mapping[str, str]) -> str:
        def expression(match: re.Match[str]) -> str:
            first, *_ = (match[1] or match[2] or match[3] or "").split("||")
            name = first.strip().removeprefix("github.event.")
            variable = name.removeprefix("env.").removeprefix(".")
            return self.context.get(name, known.get(variable, unknown(variable)))

        return _EXPRESSION.sub(expression, str(value).lower() if isinstance(value, bool) else str(value))

    def environment(self, known: Mapping[str, str]) -> dict[str, str]:
        found = dict(known)
        for _ in range(2):  # One may refer to another that comes later.
            for name, value in self.variables.items():
                others = {key: each for key, each in found.items() if key != name}
                found[name] = _with_variables(self.filled(value, others), others)[: limits.ARCHIVE_PATH]
        return {name: found[name] for name in self.variables}


def follow_yaml(search: Search, path: Path) -> None:
    holders = (each.parent for each in search.tree.above(path) if each.name in CI_DIRECTORIES)
    top = search.tree.portable(next(holders, path.parent))
    for document in search.tree.files.documents(path):
        if isinstance(document, list) or (isinstance(document, dict) and "apiVersion" not in document):
            variables = dict.fromkeys(CHECKOUT_VARIABLES, top)
            for inputs in _inputs(document, search.takes_defaults):
                scope = _Scope(top, top, variables, {"github.workspace": top, **inputs})
                _Pipeline(search, path, document).follow(document, scope, [ShellState(top)])


def follow_lines(search: Search, path: Path) -> None:
    """A Jenkinsfile's `sh` steps, or the lines of a file such as a justfile."""
    text, top = search.tree.text(path), search.tree.portable(path.parent)
    steps = [(match.start(2), match[2]) for match in _GROOVY_STEP.finditer(text)] if "enkins" in path.name else []
    lines = [(match.start(), match[0].lstrip(" \t@")) for match in re.finditer(r"(?:\\\n|.)+", text)]
    for offset, code in steps or [each for each in lines if "helmsman" in each[1].lower()]:
        code = re.sub(r"\$\{(?:params|env)\.", "${", _Scope(top, top, {}, {}).filled(code, {}))
        search.run(code, Span(path, text.count("\n", 0, offset) + 1), [ShellState(top)])


class _Pipeline:
    def __init__(self, search: Search, path: Path, document: object) -> None:
        self._search, self._path = search, path
        self._document: Mapping[Any, Any] = document if isinstance(document, dict) else {}

    def follow(self, node: object, scope: _Scope, states: States) -> States:
        """What the items of a list export is handed on, as from step to step."""
        self._search.count()
        if isinstance(node, list):
            for item in node:
                states = self.follow(item, scope, states)
        elif isinstance(node, dict):
            job = self._extended(node, 0)
            ends = [end for each in _scopes(job, scope, self._search) for end in self._job(job, each, states)]
            states = distinct(ends) or states
        return states

    def _job(self, job: Mapping[Any, Any], scope: _Scope, states: States) -> States:
        after = states
        if code := self._code(job):
            after = [end for state in states for end in self._step(code, scope, state)] or states
        for key, value in job.items():
            if key not in (*_VARIABLES, "on", "strategy", "parallel") and not (key in _CODE and _lines(value)):
                ends = self.follow(value, scope, after)
                after = ends if key in _CODE else after
        return after

    def _step(self, code: list[str], scope: _Scope, before: ShellState) -> States:
        state = before.export(scope.environment(before.environment))
        known = state.environment
        states = [replace(state, cwd=joined(scope.top, _with_variables(scope.filled(scope.cwd, known), known)))]
        for text in code:
            states = self._search.run(scope.filled(text, known), span_of(text, Span(self._path)), states)
        if not any("GITHUB_ENV" in text or "BASH_ENV" in text for text in code):
            return [before]
        added = (
            {name: value for name, value in each.environment.items() if known.get(name) != value} for each in states
        )
        return [before.export(variables) for variables in added]

    def _code(self, job: Mapping[Any, Any]) -> list[str]:
        image = str(job.get("uses") or job.get("image") or job.get("name") or "")
        arguments = _mapping(job, "with").get("args") or job.get("args")
        if arguments and "helmsman" in f"{image} {job.get('entrypoint')}":
            line = shlex.join(map(str, arguments)) if isinstance(arguments, list) else str(arguments)
            return [f"helmsman {line}" if line.startswith("-") else line]
        if "script" in job and "before_script" not in job:
            inherited = _mapping(self._document, "default").get("before_script") or self._document.get("before_script")
            job = {**job, "before_script": inherited}
        return [line for key in _CODE for line in _lines(job.get(key))]

    def _extended(self, job: Mapping[Any, Any], depth: int) -> Mapping[Any, Any]:
        """With what GitLab's `extends` brings in."""
        merged: dict[Any, Any] = {}
        names = listed(job.get("extends")) if depth < limits.CALL_DEPTH else []
        self._search.count()
        for each in (*(self._extended(_mapping(self._document, str(name)), depth + 1) for name in names), job):
            merged |= {**each, "variables": {**_mapping(merged, "variables"), **_mapping(each, "variables")}}
        return merged


def _scopes(job: Mapping[Any, Any], outer: _Scope, search: Search) -> Iterator[_Scope]:
    """One for each combination of the job's matrix."""
    variables = dict(outer.variables)
    for key in _VARIABLES:
        given = job.get(key)
        if key == "environment" and (isinstance(given, str) or "name" in _mapping(job, key)):
            variables["CI_ENVIRONMENT_NAME"] = given if isinstance(given, str) else job[key]["name"]
            continue
        for name, value in _mapping(job, key).items():
            if isinstance(value, dict):  # One that is asked for when the pipeline is started, or a secret.
                value = value.get("value") if search.takes_defaults else None
            variables[str(name)] = unknown(str(name)) if value is None else value
    places = (job, _mapping(_mapping(job, "defaults"), "run"))
    cwd = next((each[key] for each in places for key in _DIRECTORIES if isinstance(each.get(key), str)), outer.cwd)
    for row in _github_matrix(_mapping(_mapping(job, "strategy"), "matrix")):
        for more in _gitlab_matrix(_mapping(job, "parallel").get("matrix")):
            yield _Scope(outer.top, cwd, variables | more, {**outer.context, **dict(_flattened("matrix", row))})


def _github_matrix(matrix: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    axes = {key: values for key, values in matrix.items() if key not in ("include", "exclude")}
    excluded, included = ([e for e in listed(matrix.get(key)) if isinstance(e, dict)] for key in ("exclude", "include"))
    rows = [row for row in _combinations(axes) if row and not any(_fits(each, row) for each in excluded)]
    added = []
    for extra in included:
        fitting = [row for row in rows if _fits({key: extra[key] for key in extra if key in axes}, row)]
        for row in fitting:
            row |= extra
        added += [] if fitting else [dict(extra)]
    return [*rows, *added] or [{}]


def _gitlab_matrix(matrix: object) -> list[dict[Any, Any]]:
    return [row for axes in listed(matrix) if isinstance(axes, dict) for row in _combinations(axes)] or [{}]


def _inputs(document: object, takes_defaults: bool) -> list[dict[Any, Any]]:
    """The inputs of a GitHub workflow: each choice, or else the default."""
    triggers = (_mapping(document, "on") or _mapping(document, True)).values() if takes_defaults else ()
    axes = {}
    for name, each in (item for trigger in triggers for item in _mapping(trigger, "inputs").items()):
        if isinstance(each, dict) and (values := each.get("options") or each.get("default")):
            axes[f"inputs.{name}"] = [str(value) for value in listed(values)]
    return _combinations(axes)


def _combinations(axes: Mapping[Any, Any]) -> list[dict[Any, Any]]:
    rows = islice(product(*map(listed, axes.values())), limits.COMBINATIONS)
    return [dict(zip(axes, row, strict=True)) for row in rows]


def _fits(part: Mapping[Any, Any], row: Mapping[Any, Any]) -> bool:
    return all(row.get(key) == value for key, value in part.items())


def _flattened(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(f"{name}.{key}", item)
    elif "${{" not in str(value) and is_known(str(value)):
        yield name, str(value)


def _with_variables(text: str, known: Mapping[str, str]) -> str:
    return _REFERENCE.sub(lambda match: known.get(match[1] or match[2], unknown(match[1] or match[2])), text)


def _mapping(holder: object, key: object) -> Mapping[Any, Any]:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, dict) else {}


def _lines(value: object) -> list[str]:
    """The commands of a script. An anchor may have put a list inside its list."""
    if isinstance(value, list):
        return [line for item in value for line in _lines(item.get("cmd") if isinstance(item, dict) else item)]
    return [value] if isinstance(value, str) else []
