"""The keywords of each part of a playbook, from the classes that load it."""

import ast

from ansible_tables.sources import parsed

_CLASSES = {
    "play": "Play",
    "block": "Block",
    "task": "Task",
    "handler": "Handler",
    "import_playbook": "PlaybookInclude",
    "loop_control": "LoopControl",
}
_REWRITTEN = {"play": ["user"], "task": ["async", "local_action"], "handler": ["async", "local_action"]}
_INTERNAL = {"async_val", "loop_with"}


def keywords_in(files):
    trees = (parsed(source) for path, source in files.items() if path.startswith("playbook/"))
    classes = {node.name: node for tree in trees for node in tree.body if isinstance(node, ast.ClassDef)}
    found = {part: {*_fields(name, classes), *_REWRITTEN.get(part, ())} for part, name in _CLASSES.items()}
    allowed = dict(_assignments(classes["TaskInclude"]))["VALID_INCLUDE_KEYWORDS"]
    found["include"] = set(ast.literal_eval(allowed.args[0]))
    return {part: names - _INTERNAL for part, names in found.items()}


def _fields(name, classes):
    for base in (getattr(base, "id", "") for base in classes[name].bases):
        if base in classes:
            yield from _fields(base, classes)
    for field, value in _assignments(classes[name]):
        if isinstance(value, ast.Call) and getattr(value.func, "id", "").endswith("Attribute"):
            yield field.lstrip("_")


def _assignments(definition):
    for node in definition.body:
        if isinstance(node, ast.Assign):
            yield node.targets[0].id, node.value
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id, node.value
