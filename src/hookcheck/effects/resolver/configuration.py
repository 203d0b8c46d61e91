"""The settings of an `ansible.cfg` that decide what a playbook does."""

import configparser
import re
from dataclasses import dataclass
from pathlib import Path

from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files, normal

FILE_NAME = "ansible.cfg"


@dataclass(frozen=True, slots=True)
class AnsibleConfig:
    directory: Path | None = None
    roles_path: tuple[Path, ...] = ()
    collections_path: tuple[Path, ...] = ()
    inventory: tuple[Path, ...] = ()
    merges_mappings: bool = False  # hash_behaviour = merge
    private_role_vars: bool = False


def read_config(directory: Path, files: Files) -> AnsibleConfig:
    parser = configparser.ConfigParser(
        inline_comment_prefixes=(";",), interpolation=None, strict=False, allow_no_value=True
    )
    try:
        parser.read_string(files.text(directory / FILE_NAME))
    except (ParseError, configparser.Error):
        return AnsibleConfig(directory)  # Ansible would not start with it.

    def setting(*names: str) -> str:
        values = (parser.get("defaults", name, fallback=None) for name in names)
        return next(filter(None, values), "").strip().strip("\"'")

    def paths(*names: str) -> tuple[Path, ...]:
        # `$PWD` is the file's own directory, as Ansible reads it from the working directory.
        entries = re.split("[:,]", re.sub(r"\$\{?PWD\}?", ".", setting(*names).replace("\0", "")))
        return tuple(normal(directory / entry.strip()) for entry in entries if entry.strip())

    return AnsibleConfig(
        directory,
        paths("roles_path"),
        paths("collections_path", "collections_paths"),
        paths("inventory", "hostfile"),
        setting("hash_behaviour").lower() == "merge",
        setting("private_role_vars").lower() in ("true", "yes", "on", "1"),
    )
