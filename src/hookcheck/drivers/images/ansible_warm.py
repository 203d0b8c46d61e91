"""Installed beside Ansible in a node, where it spares the controller work whose result the image already has.

Every result is filed under the text that it was made from, so whatever a bundle brings or changes is worked out as
usual. Run as a program, this has the real Ansible make the results.
"""

from __future__ import annotations

import gc
import hashlib
import importlib
import io
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo
from zlib import crc32

SITE = Path(__file__).parent
RESULTS = SITE / "hookcheck_warm.d"
IS_RECORDING = __name__ == "__main__"
DEFAULT_POLL_SECONDS, POLL_SECONDS = 0.001, 0.004
DOCUMENTED_PLUGINS = ("become", "cache", "callback", "connection", "inventory", "lookup", "shell", "strategy", "vars")
COLLECTIONS = ("ansible.posix", "ansible.utils", "community.general")

Member = tuple[str, "int | bytes"]  # A name in a payload, with the installed file's checksum or else its content.


def place_of(*key: object) -> Path:
    version = importlib.import_module("ansible.release").__version__
    return RESULTS / hashlib.sha256(repr((version, *key)).encode(errors="backslashreplace")).hexdigest()


def recall(place: Path) -> Any:
    try:
        return pickle.loads(place.read_bytes())
    except OSError:
        return None


def remembered(make: Callable[[], Any], *key: object) -> Any:
    """Each caller gets a copy of its own."""
    place = place_of(*key)
    if (result := recall(place)) is None:
        result = make()
        if IS_RECORDING:
            place.write_bytes(pickle.dumps(result))
    return result


def remember_settings(manager: Any) -> None:
    load = manager.yaml_load

    def definitions(file: Any) -> Any:
        text = file.read()
        file.seek(0)
        return remembered(partial(load, file), "settings", text)

    manager.yaml_load = definitions


def remember_routing(meta: Any) -> None:
    parse = meta._meta_yml_to_dict
    meta._meta_yml_to_dict = lambda text, origin: remembered(partial(parse, text, origin), "routing", text)


def remember_documentation(module: Any) -> None:
    """A plugin's options are in its documentation, which Ansible parses again for every task."""
    real = module.AnsibleLoader

    def loader(text: Any, file_name: Any = None) -> Any:
        def parse() -> Any:
            return real(text, file_name=file_name).get_single_data()

        return SimpleNamespace(get_single_data=partial(remembered, parse, "documentation", text, file_name))

    module.AnsibleLoader = loader


def remember_payloads(common: Any) -> None:
    """To learn which files a module needs, Ansible parses them all, for each module in each run."""
    find = common.recursive_finder

    def finder(name: str, qualified: str, source: bytes, payload: ZipFile, *more: Any, **named: Any) -> None:
        searched = {os.path.realpath(path) for path in common.module_utils_loader._get_paths(subdirs=False)}
        may_be_shadowed = any(map(os.path.isdir, searched - {str(SITE / "ansible/module_utils")}))
        files = None if may_be_shadowed else unchanged(recall(place_of("payload", qualified, source)) or ())
        if not files:
            find(name, qualified, source, payload, *more, **named)
            return
        for path, content in files.items():
            payload.writestr(ZipInfo(path), content, ZIP_STORED)

    common.recursive_finder = finder


def unchanged(members: Sequence[Member]) -> dict[str, bytes] | None:
    files = {}
    for name, known in members:
        files[name] = known if isinstance(known, bytes) else installed(name)
        if isinstance(known, int) and crc32(files[name]) != known:
            return None
    return files


def installed(name: str) -> bytes:
    try:
        return (SITE / name).read_bytes()
    except OSError:
        return b""


def poll_less(constants: Any) -> None:
    """At its default, waiting for a task keeps much of a core busy. No environment variable sets it."""
    if constants.DEFAULT_INTERNAL_POLL_INTERVAL == DEFAULT_POLL_SECONDS:
        constants.DEFAULT_INTERNAL_POLL_INTERVAL = POLL_SECONDS


def resume_collecting(executor: Any) -> None:
    """What has been imported by now is never garbage, and a worker that searched it would copy its pages."""
    gc.freeze()
    gc.enable()


AFTER_IMPORT: dict[str, Callable[[Any], None]] = {
    "ansible.config.manager": remember_settings,
    "ansible.constants": poll_less,
    "ansible.executor.module_common": remember_payloads,
    "ansible.executor.playbook_executor": resume_collecting,
    "ansible.plugins.loader": remember_documentation,
    "ansible.utils.collection_loader._collection_meta": remember_routing,
    "ansible.utils.plugin_docs": remember_documentation,
}


class Finder:
    """Ansible reads its configuration as it is imported, so its own program has to do the importing."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in AFTER_IMPORT else None
        if spec is None or not str(spec.origin).startswith(f"{SITE}/"):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_adapt(module: Any) -> None:
            execute(module)
            if sys.modules["ansible.release"].__version__ == (RESULTS / "version").read_text():
                AFTER_IMPORT[name](module)
            else:  # A hook has installed another Ansible.
                gc.enable()

        loader.exec_module = execute_and_adapt
        return spec


def install() -> None:
    gc.disable()
    sys.meta_path.insert(0, Finder)


def record() -> None:
    RESULTS.mkdir()
    (RESULTS / "version").write_text(importlib.import_module("ansible.release").__version__)
    del AFTER_IMPORT["ansible.executor.module_common"]
    sys.meta_path.insert(0, Finder)
    loaders = importlib.import_module("ansible.plugins.loader")
    getattr(loaders, "init_plugin_loader", lambda: None)()  # Before 2.15, the import does that.
    for kind in DOCUMENTED_PLUGINS:
        list(getattr(loaders, f"{kind}_loader").all(class_only=True))
    for collection in COLLECTIONS:
        importlib.import_module(f"ansible_collections.{collection}")
    record_payloads(importlib.import_module("ansible.executor.module_common"))


def record_payloads(common: Any) -> None:
    common.compile = cache(compile)  # Most files are in every payload.
    for file in (SITE / "ansible/modules").glob("[a-z]*.py"):
        qualified, source = f"ansible.modules.{file.stem}", file.read_bytes()
        if b"ansible.module_utils" not in source:  # It is only an action's documentation.
            continue
        with ZipFile(io.BytesIO(), "w") as payload:
            common.recursive_finder(file.stem, qualified, source, payload)
            files = {name: payload.read(name) for name in payload.namelist()}
        members = [(name, crc32(data) if data and data == installed(name) else data) for name, data in files.items()]
        place_of("payload", qualified, source).write_bytes(pickle.dumps(members))


if IS_RECORDING:
    record()
