"""Lint never opens a file outside the project on an input's say-so."""

import io
import json
import subprocess
import sys
import tarfile

import pytest

from trees import METADATA, REBOOT, module, play, write

# Runs the command line, and prints the real path of each file that it opens and each directory that it lists.
WATCHED = """
import os, runpy, sys

def note(event, arguments):
    if event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], (str, os.PathLike)):
        print("opened", os.path.realpath(arguments[0]), file=sys.stderr)

sys.addaudithook(note)
runpy.run_module("hookcheck", run_name="__main__")
"""
CANARIES = {
    "tasks.yml": REBOOT,
    "play.yml": play(REBOOT),
    "vars.yml": "command: reboot\n",
    "run.sh": "reboot\n",
    "schema.json": '{"type": "object"}',
    "canary.env": "COMMAND=reboot\n",
    "role/tasks/main.yml": REBOOT,
    "hookcheck.toml": "version = 1\n",
    "baseline.json": '{"version": 1, "baseline": []}',
    **module("module", REBOOT),
}


@pytest.fixture
def outside(tmp_path):
    return write(tmp_path / "outside", CANARIES).resolve()


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "project", {".git/HEAD": "", **module("known", REBOOT)}).resolve()


def watch(project, outside, *arguments):
    command = [sys.executable, "-c", WATCHED, *arguments]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=300, check=False)
    opened = [line.removeprefix("opened ") for line in done.stderr.splitlines() if line.startswith("opened ")]
    assert opened
    assert [path for path in opened if path.startswith(str(outside))] == []
    return done


def pointing_at(place, name):
    tasks = f"""
        - include_tasks: {place}/tasks.yml
        - import_tasks: {place}/tasks.yml
        - include_role: name={place}/role
        - include_vars: {place}/vars.yml
        - include_vars: {{dir: {place}}}
        - script: {place}/run.sh
        - template: {{src: {place}/run.sh, dest: /a.sh}}
        - copy: {{src: {place}/, dest: /b/}}
        - shell: ". {place}/run.sh; sh {place}/run.sh; kubectl apply -f {place}/vars.yml"
        - shell: "{{{{ lookup('file', '{place}/run.sh') }}}} {{{{ lookup('template', '{place}/run.sh') }}}}"
        - shell: "{{% include '{place}/run.sh' %}}"
        - script: "{{{{ item }}}}"
          with_fileglob: {place}/*.sh
        - kubernetes.core.k8s: {{src: {place}/vars.yml}}
        - command: "{{{{ command }}}}"
    """
    dsf = f"""
helmRepos: {{a: "https://a.example"}}
namespaces: {{n: {{}}}}
apps:
  w:
    namespace: n
    enabled: true
    chart: {place}/module
    version: "1"
    valuesFile: {place}/vars.yml
    hooks: {{preInstall: {place}/run.sh, postInstall: {place}/vars.yml, preUpgrade: $COMMAND}}
"""
    deeper = place if place.startswith("/") else f"../{place}"
    return {
        f"{name}.yml": play(tasks) + f"  vars_files: [{place}/vars.yml]\n- import_playbook: {place}/play.yml\n",
        f"{name}-dsf.yaml": dsf,
        f"{name}-spec.yaml": f"stateFiles:\n  - path: {place}/vars.yml\n",
        f"{name}-a/metadata.yaml": f"name: a\nversion: 1.0.0\nplaybook: {deeper}/play.yml\n"
        f"valuesJsonSchema: {deeper}/schema.json\n",
        **module(f"{name}-b"),
        f"{name}-b/metadata.yaml": METADATA + "valuesJsonSchema: schema.json\n",
        f"{name}-b/schema.json": json.dumps({"$ref": f"{'file://' * place.startswith('/')}{deeper}/schema.json"}),
    }


def archive_linking_to(target):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        metadata, link = tarfile.TarInfo("metadata.yaml"), tarfile.TarInfo("main.yaml")
        metadata.size, link.type, link.linkname = len(METADATA), tarfile.SYMTYPE, str(target)
        tar.addfile(metadata, io.BytesIO(METADATA.encode()))
        tar.addfile(link)
    return packed.getvalue()


@pytest.mark.posix
def test_no_path_in_an_input_leads_out(project, outside):
    config = '[[case]]\npath = "../outside/run.sh"\n[[bundle]]\npath = "../outside/role"\nformat = "kubeadm"\n'
    for name, place in {"absolute": str(outside), "relative": "../outside", "linked": "link"}.items():
        write(project, pointing_at(place, name))
        config += f'[[bundle]]\npath = "{name}-dsf.yaml"\nformat = "helmsman"\nflags = ["-e", "{place}/canary.env"]\n'
    config += '[[bundle]]\npath = "../outside/vars.yml"\nformat = "helmsman"\n'
    write(project, {"hookcheck.toml": config, "demo-1.0.0.tgz": archive_linking_to(outside / "play.yml")})
    links = {"link": "", ".env": "canary.env", "play.yml": "play.yml", "roles/r": "role", "module": "module"}
    for name, target in {**links, "kubeadm.plugins.d/p/pre_run/a.yml": "tasks.yml"}.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).symlink_to(outside / target)

    done = watch(project, outside, "lint", "--format", "json")

    assert done.returncode == 1
    findings = json.loads(done.stdout)["findings"]
    assert [each["path"] for each in findings if each["rule"] == "forbidden-reboot"] == ["known/main.yaml"]
    assert sum(each["rule"] == "invalid-schema" and "not followed" in each["message"] for each in findings) >= 1


def test_a_values_file_outside_is_refused(project, outside):
    write(project, {"hookcheck.toml": '[[case]]\npath = "known"\nvalues = "../outside/vars.yml"\n'})
    assert watch(project, outside, "lint").returncode == 2


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("hookcheck.toml", []),
        ("baseline.json", ["--baseline", "baseline.json"]),
        ("baseline.json", ["--write-baseline", "baseline.json"]),
    ],
)
def test_our_own_files_may_not_link_out_of_the_repository(project, outside, name, options):
    (project / name).symlink_to(outside / name)
    done = watch(project, outside, "lint", *options)
    assert done.returncode == 2
    assert "leads out of the repository" in done.stderr
