"""What the release of kubernetes.core that the project pins does not have yet."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hookcheck.syntax.data import ParseError, mappings
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import Action

_MODULES_SINCE = {"k8s_drain": (2, 2), "k8s_taint": (2, 3)}
_OPTIONS_SINCE = {"generate_name": (2, 3), "server_side_apply": (2, 3), "delete_all": (3, 0), "hidden_fields": (3, 0)}
_REQUIREMENTS = ("requirements.yml", "requirements.yaml", "collections/requirements.yml")
_EXACT = re.compile(r"=*\s*(\d{1,9})\.(\d{1,9})\.\d+")


def too_new(action: Action, directories: Iterable[Path], files: Files) -> Iterator[str]:
    needs = {name: since for name, since in _OPTIONS_SINCE.items() if name in action.args}
    if action.module in _MODULES_SINCE:
        needs[action.module] = _MODULES_SINCE[action.module]
    if action.module == "k8s" and action.args.get("state") == "patched":
        needs["state: patched"] = (2, 0)
    if needs and (pin := _pin(directories, files)):
        for name, (major, minor) in needs.items():
            if (int(pin[1]), int(pin[2])) < (major, minor):
                yield f"`{name}` needs kubernetes.core {major}.{minor}.0, and the requirements pin `{pin[0]}`"


def _pin(directories: Iterable[Path], files: Files) -> re.Match[str] | None:
    path = files.first_file(directory / name for directory in directories for name in _REQUIREMENTS)
    try:
        document = files.yaml(path) if path else None
    except ParseError:
        return None
    entries = mappings(document.get("collections") if isinstance(document, dict) else None)
    versions = (str(entry.get("version")) for entry in entries if entry.get("name") == "kubernetes.core")
    return _EXACT.fullmatch(next(versions, ""))
