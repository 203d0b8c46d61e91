"""Runs one hook in the usual way for its kind of code. Many platforms need nothing else."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from hookcheck.harness import playbook
from hookcheck.harness.cluster.images import ANNOUNCE_TASKS, ImageWatcher
from hookcheck.harness.platform import Pass
from hookcheck.harness.script import NodeScript, environment_of, interpreter_of
from hookcheck.harness.trace import StepRun
from hookcheck.harness.workspace import COPY, Workspace, write
from hookcheck.model.bundle import Playbook, Role, ShellScript, Step, TaskFile
from hookcheck.syntax.data import ParseError, mappings
from hookcheck.syntax.files import Files, normal

_SCRIPT = "hookcheck-hook"  # No file of the bundle is likely to have this name.


def run_script(step: Step, pass_: Pass, environment: Mapping[str, object] | None = None, cwd: str = "/") -> StepRun:
    """Runs a hook's `ShellScript`. The environment is the case's values, unless another is given."""
    node, code, path = pass_.nodes[step.target], step.hook.code, str(COPY / _SCRIPT)
    if not isinstance(code, ShellScript):
        raise TypeError(f"the hook {step.hook.name} is not a ShellScript")
    write(node, path, code.text)
    interpreter = [code.shell] if code.shell else interpreter_of(code.text)
    variables = environment_of(pass_.values if environment is None else environment)
    return NodeScript(interpreter, path, code.text, cwd, variables, code.arguments or ()).run(
        node, step, pass_.step_seconds
    )


def run_ansible(
    step: Step, pass_: Pass, workspace: Workspace, variables: Mapping[str, object] | None = None
) -> StepRun:
    """Runs a hook's `Playbook`, `TaskFile` or `Role` from the node's copy of `workspace`, with the node as every host.

    The extra variables are the case's values, unless others are given.
    """
    node, code = pass_.nodes[step.target], step.hook.code
    if not isinstance(code, Playbook | TaskFile | Role):
        raise TypeError(f"the hook {step.hook.name} is not a Playbook, a TaskFile or a Role")
    playbook.install_callbacks(node)
    entry, groups = workspace.in_node(code.path), {"all"}
    if isinstance(code, Playbook):
        groups.update(host_patterns(code.path, workspace.files, set()))
    else:
        body = {"roles": [entry]} if isinstance(code, Role) else {"tasks": [{"import_tasks": entry}]}
        entry = playbook.scaffold(node, "site.yml", [{"hosts": "all", **body}])
    inventory = {name: {"hosts": {"localhost": None}} for name in sorted(groups - {"localhost"})}
    extra = {**(pass_.values if variables is None else variables), **playbook.LOCAL}
    call = playbook.Invocation(entry, extra, inventory, workspace.in_node(workspace.root), reboots=pass_.reboots)
    if not pass_.cluster:
        return playbook.run(node, workspace, step, call, pass_.step_seconds)
    with closing(ImageWatcher(pass_.cluster, node)) as images:
        run = playbook.run(node, workspace, step, replace(call, environment=ANNOUNCE_TASKS), pass_.step_seconds)
    return replace(run, stderr="\n".join([run.stderr.rstrip(), *images.complaints])) if run.failure else run


def host_patterns(path: Path, files: Files, seen: set[Path]) -> Iterator[str]:
    """The names that the plays' `hosts` select, also in imported playbooks."""
    seen.add(path)
    try:
        plays = list(mappings(files.yaml(path)))
    except ParseError:
        return
    for play in plays:
        imported = play.get("import_playbook", play.get("ansible.builtin.import_playbook"))
        if imported and (other := normal(path.parent / str(imported))) not in seen:
            yield from host_patterns(other, files, seen)
        hosts = play.get("hosts", [])
        for pattern in map(str, hosts if isinstance(hosts, list) else [hosts]):
            if "{{" in pattern:
                yield from re.findall(r"""default\(\s*["']([\w.-]+)""", pattern)
            else:
                yield from re.findall(r"(?:^|[:,])\s*&?(\w[\w.-]*)", pattern)
