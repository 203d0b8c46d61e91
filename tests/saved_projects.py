"""A small project of each format, with faults at known places. An accent comes before each fault on its line."""

import gzip
import io
import tarfile
from pathlib import Path
from typing import NamedTuple

from hookcheck.lint import lint
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import write

REBOOT = "forbidden-reboot"
PLUGINS = Plugins.load()


class Sample(NamedTuple):
    files: dict[str, str]
    faults: set[tuple[str, str, int, int]]
    named: tuple[str, ...] = (".",)
    archive: str = ""  # The files are packed under this name.


TASKS = """\
- name: Café
  ansible.builtin.shell: |
    echo é \\
      done; reboot
# hookcheck: ignore[forbidden-reboot] the café is shut
- ansible.builtin.reboot:
"""
SCRIPT = """\
#!/bin/sh
cat <<END
END
echo é \\
  é; reboot
# hookcheck: ignore[forbidden-reboot] the café is shut
poweroff
"""
PLAYBOOK = """\
- hosts: all  # é
  vars_files: [vars.yaml]
  tasks:
    - ansible.builtin.import_tasks: steps.yaml
    - ansible.builtin.script: run.sh
    - ansible.builtin.template: {src: job.j2, dest: /etc/cron.d/job}
    - ansible.builtin.shell: "echo é; {{ verb }}"
"""
PLAY_FILES = {
    "main.yaml": PLAYBOOK,
    "vars.yaml": "# é\nverb: reboot\n",
    "steps.yaml": TASKS,
    "run.sh": SCRIPT,
    "job.j2": "# é\n@daily root echo é; reboot\n",
}
PLAY_FAULTS = {
    (REBOOT, "main.yaml", 7, 39),
    (REBOOT, "steps.yaml", 4, 13),
    (REBOOT, "run.sh", 5, 6),
    (REBOOT, "job.j2", 2, 21),
}
MODULE = {
    "metadata.yaml": "name: demo  # é\nversion: 1.0.0\nplaybook: main.yaml\nvaluesJsonSchema: schema.json\n",
    "schema.json": '{\n  "title": "é",\n  "type": "object",\n  "additionalProperties": false\n}\n',
    **PLAY_FILES,
}
MODULE_FAULTS = {*PLAY_FAULTS, ("missing-reset", "main.yaml", 1, 3)}
OBJECTS = """\
apiVersion: kaas.mirantis.com/v1alpha1
kind: HostOSConfiguration
metadata: {name: demo, namespace: team}
spec:
  machineSelector: {matchLabels: {a: b}}
  configs:
    - {description: é, module: sysctl, moduleVersion: 1.0.0, order: 0}
"""
OBJECT_FAULTS = {("unlisted-module", "objects.yaml", 7, 7), ("invalid-host-configuration", "objects.yaml", 7, 69)}
DSF_YAML = """\
namespaces:
  shop: {}
apps:
  web:
    namespace: shop
    enabled: true
    chart: oci://registry.example.com/web
    version: 1.0.0
    hooks: {preInstall: run.sh é, postInstall: job.yaml, preUpgrade: reboot}
"""
DSF_TOML = """\
[namespaces.shop]
[apps.web]
namespace = "shop"
enabled = true
chart = "oci://registry.example.com/web"
version = "1.0.0"
hooks = {preInstall = "run.sh é", postInstall = "job.yaml", preUpgrade = "reboot"}
"""
HOOKS = {"run.sh": SCRIPT, "job.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: é, b: 1}\n"}
HOOK_FAULTS = {(REBOOT, "run.sh", 5, 6), ("invalid-object", "job.yaml", 4, 17)}
CONFIG_MAPS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-all-config, namespace: user-system}
data:
  config.json: |
    {"scripts": [{"scriptName": "a.sh", "order": 1}]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a.sh
  namespace: user-system
  labels: {bke.preprocess.script: "true"}
data:
  a.sh: |
    echo é; reboot
    # hookcheck: ignore[forbidden-reboot] the café is shut
    poweroff
"""
HOOK_FILE = "kubeadm.plugins.d/os/post_run/a.yaml"
ARCHIVE = "demo-1.0.0.tgz"

SAMPLES = {
    "day2": Sample(MODULE, MODULE_FAULTS),
    "day2-archive": Sample(MODULE, MODULE_FAULTS, archive=ARCHIVE),
    "day2-objects": Sample({"objects.yaml": OBJECTS}, OBJECT_FAULTS),
    "kubeadm": Sample({HOOK_FILE: TASKS}, {(REBOOT, HOOK_FILE, 4, 13)}),
    "helmsman-yaml": Sample({"dsf.yaml": DSF_YAML, **HOOKS}, {(REBOOT, "dsf.yaml", 9, 70), *HOOK_FAULTS}),
    "helmsman-toml": Sample({"dsf.toml": DSF_TOML, **HOOKS}, {(REBOOT, "dsf.toml", 7, 74), *HOOK_FAULTS}),
    "openfuyao": Sample({"maps.yaml": CONFIG_MAPS}, {(REBOOT, "maps.yaml", 16, 13)}),
    "ansible": Sample(PLAY_FILES, PLAY_FAULTS),
    "ansible-role": Sample({"roles/os/tasks/main.yaml": TASKS}, {(REBOOT, "roles/os/tasks/main.yaml", 4, 13)}),
    "shell": Sample({"run.sh": SCRIPT}, {(REBOOT, "run.sh", 5, 6)}, named=("run.sh",)),
}

# Each turns a file's text into the bytes that an editor or a shell would save.
SAVINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
}


def lay_out(root, sample, changed=None):
    files = {**sample.files, **(changed or {})}
    files = {name: text.encode() if isinstance(text, str) else text for name, text in files.items() if text}
    write(root, {sample.archive: _packed(files)} if sample.archive else files)
    for script in root.rglob("*.sh"):
        script.chmod(0o755)
    return root


def report_of(root, sample, **options):
    paths = [Path(name) for name in sample.named]
    report = lint(paths, Project.open(root, paths), PLUGINS, LintOptions(**options))
    assert not report.failures
    return report


def faults_in(root, sample):
    """Every finding, in a list so that one found twice shows."""
    top = root / sample.archive
    return sorted(
        (each.rule, each.span.path.relative_to(top).as_posix(), each.span.line, each.span.column)
        for each in report_of(root, sample).findings
    )


def _packed(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(stream.getvalue())
