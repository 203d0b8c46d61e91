"""The layout of a role."""

from pathlib import Path

from hookcheck.loading.content import Content, content_of
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files

PARTS = ("tasks", "handlers", "meta", "defaults", "vars", "files", "templates", "library")
_META_KEYS = ("galaxy_info", "dependencies")


def enclosing_role(directory: Path, files: Files) -> Path | None:
    """The role that `directory` is a part of, or is inside a part of."""
    parts = (part for part in (directory, *directory.parents) if part.name in PARTS)
    return next((part.parent for part in parts if _is_role(part.parent, files)), None)


def main_file(role: Path, part: str, files: Files) -> Path | None:
    return files.first_file(role / part / f"main{suffix}" for suffix in YAML_SUFFIXES)


def _is_role(directory: Path, files: Files) -> bool:
    mains = [main for part in ("tasks", "handlers") if (main := main_file(directory, part, files))]
    if any(content_of(main, files) is Content.TASKS for main in mains):
        return True
    meta = main_file(directory, "meta", files)
    if directory.parent.name == "roles" or (mains and main_file(directory, "defaults", files)):
        return bool(mains or meta) or files.is_dir(directory / "tasks")
    return meta is not None and _describes_role(meta, files)


def _describes_role(meta: Path, files: Files) -> bool:
    text = ""
    try:
        text = files.text(meta)
        fields = files.yaml(meta)
    except ParseError:
        return any(key in text for key in _META_KEYS)
    return isinstance(fields, dict) and any(key in fields for key in _META_KEYS)
