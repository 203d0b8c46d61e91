"""Generates projects of any size.

No two parts have the same text, so that a memo of parsed text cannot stand in for the work. The last part of each
bundle restarts containerd: finding that shows that the bundle was analysed to its end.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import yaml

Bundle = Callable[[str, int], Iterator[tuple[str, str]]]
"""Given a name and a number of parts, yields paths and their contents."""

PLANTED = "systemctl restart containerd"


def write(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        if text.startswith("#!"):
            (root / name).chmod(0o755)
    return root


def generate(root: Path, bundle: Bundle, *, bundles: int, parts: int) -> Path:
    return write(root, {path: text for number in range(bundles) for path, text in bundle(f"site{number}", parts)})


def day2_module(name: str, parts: int) -> Iterator[tuple[str, str]]:
    """One playbook, with a value and three tasks for each part."""
    tasks = [task for part in range(parts) for task in _tasks(f"{name}-{part}", f"values.level{part}")]
    properties = {f"level{part}": {"enum": ["low", "high"]} for part in range(parts)}
    metadata = {"name": name, "version": "1.0.0", "playbook": "main.yaml", "valuesJsonSchema": "schema.json"}
    yield f"{name}/metadata.yaml", to_yaml(metadata)
    yield f"{name}/schema.json", json.dumps({"type": "object", "properties": properties}, indent=2)
    yield f"{name}/main.yaml", to_yaml([{"hosts": "all", "tasks": [*tasks, {"ansible.builtin.command": PLANTED}]}])


def kubeadm_plugin(name: str, parts: int) -> Iterator[tuple[str, str]]:
    """A hook file of three tasks for each part."""
    hook = f"{name}/kubeadm.plugins.d/{name}/post_run"
    for part in range(parts):
        yield f"{hook}/{part:05}.yml", to_yaml(_tasks(f"{name}-{part}", f"level{part}"))
    yield f"{hook}/last.yml", to_yaml([{"ansible.builtin.command": PLANTED}])


def helmsman_file(name: str, parts: int) -> Iterator[tuple[str, str]]:
    """An app with a Job and a script as hooks for each part."""
    apps = {}
    for part in range(parts):
        app = f"{name}-{part}"
        container = {"name": "main", "image": "busybox:1.37", "command": ["echo", app]}
        pod = {"spec": {"restartPolicy": "Never", "containers": [container]}}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": app}, "spec": {"template": pod}}
        yield f"{name}/hooks/{app}.yaml", to_yaml(job)
        yield f"{name}/hooks/{app}.sh", f"#!/bin/sh\n{_script(app)}{PLANTED if part == parts - 1 else ''}\n"
        hooks = {"preInstall": f"hooks/{app}.sh", "postInstall": f"hooks/{app}.yaml", "successCondition": "Complete"}
        apps[app] = {"namespace": name, "enabled": True, "chart": "chart", "version": "0.1.0", "hooks": hooks}
    yield f"{name}/chart/Chart.yaml", to_yaml({"apiVersion": "v2", "name": "chart", "version": "0.1.0"})
    yield f"{name}/helmsman.yaml", to_yaml({"namespaces": {name: {"protected": False}}, "apps": apps})


def to_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False)


def _tasks(name: str, variable: str) -> list[dict[str, object]]:
    level = f"{variable} | default('low')"
    return [
        {
            "name": f"Configure {name}",
            "ansible.builtin.copy": {"dest": f"/etc/{name}/{{{{ item }}}}.conf", "content": f"{{{{ {level} }}}}"},
            "loop": ["client", "server"],
        },
        {"name": f"List {name}", "ansible.builtin.shell": _script(name)},
        {
            "name": f"Start {name}",
            "ansible.builtin.systemd": {"name": name, "state": "started"},
            "when": f"{level} == 'high'",
        },
    ]


def _script(name: str) -> str:
    return f'list=/etc/{name}/list\ngrep -qx {name} "$list" || echo {name} >> "$list"\n'
