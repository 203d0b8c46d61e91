"""The layout of a role."""

from pathlib import Path

from hookcheck.loading.content import Content, content_of
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import YAML_SUFFIXES, Files

PARTS = ("tasks", "handlers", "meta", "defaults", "vars", "files", "templates", "library")
_META_KEYS = ("galaxy_info", "dependencies")


def enclosing_role(directory: Path, files: Files) -> Path | None:
    """The role that `directory` is a part of, or is inside a part of."""
    names = enumerate(reversed(directory.parts))
    candidates = (directory.parents[depth] for depth, name in names if name in PARTS)
    return next((role for role in candidates if files.remembered(_is_role, role)), None)


def main_file(role: Path, part: str, files: Files) -> Path | None:
    return files.first_file(role / f"{part}/main{suffix}" for suffix in YAML_SUFFIXES)


def _is_role(files: Files, directory: Path) -> bool:
    mains = [main for part in ("tasks", "handlers") if (main := main_file(directory, part, files))]
    if directory.parent.name == "roles":
        return bool(mains or main_file(directory, "meta", files)) or files.is_dir(directory / "tasks")
    if mains and main_file(directory, "defaults", files):
        return True
    if any(content_of(main, files) is Content.TASKS for main in mains):
        return True
    meta = main_file(directory, "meta", files)
    return meta is not None and _describes_role(meta, files)


def _describes_role(meta: Path, files: Files) -> bool:
    text = ""
    try:
        text = files.text(meta)
        fields = files.yaml(meta)
    except ParseError:
        return any(key in text for key in _META_KEYS)
    return isinstance(fields, dict) and any(key in fields for key in _META_KEYS)
