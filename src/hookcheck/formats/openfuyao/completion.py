"""The names by which the agent finds a stage's ConfigMaps, and the scripts that a config can list."""

import re
from collections.abc import Iterator

from hookcheck.formats.openfuyao.configmap import NAMESPACE, STAGES, as_config_map, label_of
from hookcheck.kubernetes.objects import written_objects
from hookcheck.model.completion import Completion, Cursor, completions
from hookcheck.project import Project
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files

_LOOKED_UP = ("all-config", "node-batch-mapping", "config-batch-", "config-node-")
_SIGN = re.compile(rf"{NAMESPACE}|(?:pre|post)process|scriptName")
_SCRIPT_NAME = re.compile(r'"scriptName"\s*:\s*"[^"]*$')


def complete(cursor: Cursor, project: Project) -> Iterator[Completion]:
    files = project.files
    if cursor.names_stage:
        yield from completions(STAGES, "openFuyao stage")
    elif _SCRIPT_NAME.search(cursor.before):
        yield from _scripts_beside(cursor, files)
    elif "ConfigMap" in cursor.text and _SIGN.search(cursor.text):
        if cursor.is_value_of("metadata", "name"):
            yield from completions((f"{stage}-{name}" for stage in STAGES for name in _LOOKED_UP), "openFuyao config")
        elif cursor.is_key and cursor.keys[-2:] == ("metadata", "labels"):
            yield from completions(map(label_of, STAGES), "marks an openFuyao script")


def _scripts_beside(cursor: Cursor, files: Files) -> Iterator[Completion]:
    for path in files.children(cursor.path.parent):
        try:
            documents = files.documents(path) if path.suffix in YAML_SUFFIXES else []
        except ParseError:
            continue
        for script in filter(None, map(as_config_map, written_objects(documents))):
            yield from (Completion(script.name, f"{each} script") for each in STAGES if label_of(each) in script.labels)
