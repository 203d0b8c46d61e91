"""The keys that Helmsman reads at a place in a DSF, and the names of its hooks."""

import re
from collections.abc import Iterator, Mapping

from hookcheck.formats.helmsman import fields
from hookcheck.formats.helmsman.recognition import TOML, YAML, is_dsf, is_fragment, top_level
from hookcheck.model.completion import ITEM, Completion, Cursor, completions
from hookcheck.project import Project

_HOOKS = dict.fromkeys((*fields.STAGES, *fields.OPTIONS), str) | {"deleteOnSuccess": bool}
_NAME = r"[^\n]+"
_LIMIT = rf"namespaces\n{_NAME}\nlimits\n{ITEM}"
_QUOTAS = rf"namespaces\n{_NAME}\nquotas"
_APP = rf"apps(?:Templates)?\n{_NAME}"
# By the keys that lead there, one to a line.
_LEVELS: Mapping[str, Mapping[str, type]] = {
    "": fields.TOP,
    "settings": fields.SETTINGS,
    r"settings\nglobalHooks": _HOOKS,
    rf"namespaces\n{_NAME}": fields.NAMESPACE,
    _LIMIT: fields.LIMIT,
    rf"{_LIMIT}\n(?:max|min|default|defaultRequest|maxLimitRequestRatio)": fields.RESOURCES,
    _QUOTAS: fields.QUOTAS,
    rf"{_QUOTAS}\ncustomQuotas\n{ITEM}": fields.CUSTOM_QUOTA,
    _APP: fields.APP,
    rf"{_APP}\nhooks": _HOOKS,
}
_TELLING_NAME = re.compile(r"helmsman|(?<![a-z])dsf(?![a-z])", re.IGNORECASE)


def complete(cursor: Cursor, project: Project) -> Iterator[Completion]:
    if cursor.names_stage:
        yield from completions(fields.STAGES, "Helmsman hook")
    if not cursor.is_key or not _is_meant_as_dsf(cursor, project):
        return
    trail = "\n".join(cursor.keys)
    known = next((keys for pattern, keys in _LEVELS.items() if re.fullmatch(pattern, trail, re.IGNORECASE)), {})
    if known is fields.QUOTAS and cursor.is_toml:
        known = fields.TOML_QUOTAS
    taken = {key.lower() for key in cursor.siblings}
    for key, kind in known.items():
        if key.lower() not in taken and (kind in (dict, list) or not cursor.is_header):
            yield Completion(key, "hook" if key in fields.STAGES else fields.TYPE_NAMES[kind])


def _is_meant_as_dsf(cursor: Cursor, project: Project) -> bool:
    """One that is just begun has too little for lint to know it by."""
    path, files = cursor.path, project.files
    if path.suffix.lower() not in (*YAML, *TOML):
        return False
    if is_dsf(path, files) or is_fragment(path, files) or path in project.config.declared("helmsman"):
        return True
    sections = top_level(path, files).keys()
    if not sections <= {key.lower() for key in fields.TOP} or files.is_file(path.parent / "Chart.yaml"):
        return False
    return bool(_TELLING_NAME.search(path.name) or sections & {"apps", "namespaces"})
