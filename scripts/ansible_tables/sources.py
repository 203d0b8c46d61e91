"""What one Python file of Ansible states literally. The answers are kept between runs, as most files do not change."""

import ast
import hashlib
import json
import re
import warnings
from functools import cache
from pathlib import Path

import yaml

from ansible_tables.packages import CACHE

_CONSTRAINTS = ("mutually_exclusive", "required_one_of", "required_if", "required_together", "required_by")
_TRAITS = {"type", "default", "required", "choices", "aliases", "no_log", "elements", "fallback", "options"}
_RELEVANT = re.compile(rb"_spec\b|Module\w*\(|_args\b|module = ", re.IGNORECASE)
_STORE = CACHE / f"parsed-{hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]}.json"
COMPUTED = "<computed>"


def parsed(source):
    with warnings.catch_warnings(action="ignore"):  # About escapes in old strings.
        try:
            return ast.parse(source)
        except SyntaxError as error:  # From Python 3.12, the fields of an f-string may repeat its quotes.
            lines = source.split(b"\n")
            lines[error.lineno - 1], count = re.subn(rb"\{[^{}]*\}", b"", lines[error.lineno - 1])
            if not count:
                raise
            return parsed(b"\n".join(lines))


def statements_of(source):
    """`docs` by the name of their constant, `arguments` of argument specs, and their `constraints`."""
    key = hashlib.sha256(source).hexdigest()
    if key not in _known():
        _known()[key] = json.loads(json.dumps(_read(source), default=str))
    return _known()[key]


def save():
    _STORE.write_text(json.dumps(_known()), encoding="utf-8")


@cache
def _known():
    return json.loads(_STORE.read_bytes()) if _STORE.exists() else {}


def _read(source):
    lines, body = source.splitlines(), parsed(source).body
    fragments = [each for node in body if getattr(node, "name", "") == "ModuleDocFragment" for each in node.body]
    docs = {}
    for node in (*body, *fragments):
        if isinstance(node, ast.Assign) and isinstance(text := getattr(node.value, "value", None), str):
            name = getattr(node.targets[0], "id", "")
            if name == "DOCUMENTATION" or node in fragments:
                docs[name] = _documented(text)
    arguments, calls, assigned = {}, [], {}
    pending = [node for node in body if _RELEVANT.search(b"\n".join(lines[node.lineno - 1 : node.end_lineno]))]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call) and any(each.arg == "argument_spec" for each in node.keywords):
            calls.append(node)
        if isinstance(node, ast.Assign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            assigned.setdefault(getattr(target, "id", ""), []).append(node.value)
        if stated := _arguments(node):
            for name, traits in stated.items():
                arguments.setdefault(name, []).append(traits)
        else:
            pending += ast.iter_child_nodes(node)
    constraints = {}
    for keyword in calls[0].keywords if len(calls) == 1 else ():
        values = assigned.get(keyword.value.id, []) if isinstance(keyword.value, ast.Name) else [keyword.value]
        if keyword.arg in _CONSTRAINTS and len(values) == 1 and (value := _literal(values[0])) != COMPUTED:
            constraints[keyword.arg] = value
    return {"docs": docs, "arguments": arguments, "constraints": constraints}


def _documented(text):
    doc = yaml.load(text, yaml.CSafeLoader)
    doc = doc if isinstance(doc, dict) else {}
    options = {
        name: {trait: value for trait, value in option.items() if trait in (*_TRAITS, "version_added")}
        for name, option in (doc["options"] if isinstance(doc.get("options"), dict) else {}).items()
    }
    extends = doc.get("extends_documentation_fragment") or []
    extends = [extends] if isinstance(extends, str) else extends
    return {"options": options, "extends": extends, "since": doc.get("version_added")}


def _arguments(node):
    """The options in `node`, if it looks like an argument spec."""
    options = {name: _entries(value) for name, value in (_entries(node, in_any_call=True) or {}).items()}
    options = {name: traits for name, traits in options.items() if traits is not None}
    if "argument_spec" in options or not any(_TRAITS & traits.keys() for traits in options.values()):
        return {}
    return {name: {trait: _literal(value) for trait, value in traits.items()} for name, traits in options.items()}


def _entries(node, *, in_any_call=False):
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {key.value: value for key, value in pairs if isinstance(getattr(key, "value", None), str)}
    if isinstance(node, ast.Call) and (in_any_call or getattr(node.func, "id", "") == "dict"):
        return {each.arg: each.value for each in node.keywords if each.arg}
    return None


def _literal(node):
    if isinstance(node, ast.Call) and (entries := _entries(node)):
        return {name: _literal(value) for name, value in entries.items()}
    try:
        value = ast.literal_eval(node)
    except ValueError:
        return COMPUTED
    return sorted(value) if isinstance(value, set) else value
