"""The keys after `values.` in a module's templates, from its schema."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.day2.metadata import metadata_file, read_metadata
from hookcheck.formats.day2.shapes import ValueShape
from hookcheck.model.completion import Completion, Cursor
from hookcheck.project import Project
from hookcheck.syntax.data import Map, ParseError, listed, mappings, plain
from hookcheck.syntax.files import Files

_STEP = re.compile(r"""\.(?P<name>\w+)|\[(?:["'](?P<quoted>[^"']*)["']|[^\]"']+)\]""")
_PATH = re.compile(
    r"""(?<![\w./-])values(?P<steps>(?:\.\w+|\[[^\]]+\])*)"""
    r"""(?:\.(?P<name>\w*)|(?:\[|\.get\()["'](?P<quoted>[^"']*))$"""
)
_LONGEST_PATH = 500


def complete(cursor: Cursor, project: Project) -> Iterator[Completion]:
    files = project.files
    if not (path := _PATH.search(cursor.before[-_LONGEST_PATH:])) or not (schema := _schema_around(cursor.path, files)):
        return
    shape = ValueShape.of(schema, [(schema, True)])
    for step in _STEP.finditer(path["steps"]):
        key = step["name"] or step["quoted"]
        shape = shape.child(key) if key in shape.declared else _member(shape)
    for key in shape.declared:
        child = shape.child(key)
        types = sorted({str(name) for names in _keyword(child, "type") for name in listed(names)})
        detail = " or ".join(types) + (", required" if shape.requires(key) else "")
        if path["quoted"] is not None:
            inserted, replaces = key, len(path["quoted"])
        elif key.isidentifier() and not hasattr(dict, key):
            inserted, replaces = key, len(path["name"])
        else:  # After a dot, Jinja would take `a-b` for a subtraction, and `items` for the method.
            inserted, replaces = f"['{key}']", len(path["name"]) + 1
        yield Completion(key, detail.removeprefix(", "), _description(child), inserted, replaces)


def _schema_around(path: Path, files: Files) -> Map | None:
    module = next((place for place in path.parents if metadata_file(place, files)), None)
    file = read_metadata(module, files).schema if module else None
    try:
        schema = files.json(file) if file else None
    except ParseError:
        return None
    return schema if isinstance(schema, Map) else None


def _member(shape: ValueShape) -> ValueShape:
    """An item of a list, or a value under a key that the user chooses."""
    patterned = (each for table in mappings(_keyword(shape, "patternProperties")) for each in table.values())
    schemas = (*_keyword(shape, "items"), *_keyword(shape, "additionalProperties"), *patterned)
    return ValueShape.of(shape.root, ((each, len(schemas) == 1) for each in schemas))


def _keyword(shape: ValueShape, name: str) -> list[object]:
    return [schema[name] for schema, _ in shape.parts if name in schema]


def _description(shape: ValueShape) -> str:
    lines = [str(text) for text in (_keyword(shape, "description") or _keyword(shape, "title"))[:1]]
    for label, keyword in (("One of", "enum"), ("Default", "default")):
        lines += (f"{label}: {json.dumps(plain(value))}" for value in _keyword(shape, keyword)[:1])
    return "\n".join(lines)
