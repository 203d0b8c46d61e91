"""The module that `hookcheck new` writes."""

from pathlib import Path

from hookcheck.loading.templates import check_file_name, filled
from hookcheck.model.new_bundle import NewBundle
from hookcheck.project import Project
from hookcheck.syntax.quoting import yaml_string

_CASES = (
    {"name": "default", "values": {}, "reset": {"state": "absent"}},
    {"name": "raised", "values": {"open_files": 65536}, "reset": {"state": "absent"}},
)


def new_module(name: str, project: Project) -> NewBundle:
    check_file_name(name, "module", "it becomes part of its archive's file name and URL")
    files = filled(Path(__file__).with_name("files"), name=name, yaml_name=yaml_string(name))
    return NewBundle(project.cwd / name, project.cwd / name, files, _CASES)
