"""However a command is spelt, its verdict stays; in a comment or an `echo`, it has none."""

import json
import shlex
import tempfile
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from trees import report_on, write

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50, phases=[Phase.generate])

FAULTS = {
    "systemctl restart kubelet": "forbidden-service-restart",
    "pkill -9 containerd": "forbidden-service-restart",
    "kubectl label node a tier=edge": "forbidden-node-labels",
    "shutdown -r now": "forbidden-reboot",
    "ip route replace 192.0.2.0/24 dev eth0": "forbidden-network-change",
    "iptables -P INPUT DROP": "forbidden-firewall-change",
    "wipefs -a /dev/sdz": "forbidden-partition-change",
    "touch /root/ucp-bundle-admin/env.sh": "forbidden-mke-bundle",
    "useradd bob": "not-idempotent",
}
READS = ("systemctl status kubelet", "iptables -L", "ip route show", "parted /dev/sdz print", "pkill -0 containerd")
QUOTINGS = (str, "'{}'".format, '"{}"'.format, "\\{}".format, lambda word: f'{word[:1]}""{word[1:]}', "$'{}'".format)
WRAPPERS = (
    "sudo",
    "sudo -u root --",
    "env A=b",
    "timeout 5",
    "nohup",
    "nsenter -t 1 -m -n --",
    "chroot /",
    "nice -n 5",
)
# Each makes a script out of a simple command.
INDIRECTIONS = (
    str,
    'cmd=({}); "${{cmd[@]}}"'.format,
    'run() {{ "$@"; }}; run {}'.format,
    'set -- {}; "$@"'.format,
    "find /etc -maxdepth 0 -exec {} \\;".format,
    "echo | xargs {}".format,
)
# Each makes a script out of a script.
ENCLOSURES = (
    lambda script: f"sh -c {shlex.quote(script)}",
    lambda script: f"eval {shlex.quote(script)}",
    lambda script: f'code={shlex.quote(script)}\nbash -c "$code"',
    lambda script: f"printf '%s\\n' {shlex.quote(script)} | bash",
    lambda script: f"bash <<'END{len(script)}'\n{script}\nEND{len(script)}",
    lambda script: f"step{len(script)}() {{\n{script}\n}}\nstep{len(script)}",
    "(\n{}\n)".format,
    "for once in 1; do\n{}\ndone".format,
    'if [ -n "$FLAG" ]; then\n{}\nfi'.format,
)
SILENCERS = (
    lambda script: "".join(f"# {line}\n" for line in script.splitlines()) + ":",
    lambda script: f"echo {shlex.quote(script)}",
)


def task_spellings(module, args):
    pairs = " ".join(f"{name}={value}" for name, value in args.items())
    return [
        {module: args},
        {f"ansible.builtin.{module}": args},
        {module: pairs},
        {module: None, "args": args},
        {"action": f"{module} {pairs}"},
        {"action": {"module": module, **args}},
        {"local_action": f"{module} {pairs}"},
        {module: "{{ given }}", "vars": {"given": args}},
        {module: {name: f"{{{{ item.{name} }}}}" for name in args}, "loop": [args]},
        {module: {name: f"{{{{ '' | default('{value}', true) }}}}" for name, value in args.items()}},
    ]


def command_spellings(line):
    return [
        *({module: line} for module in ("command", "shell", "raw", "ansible.legacy.command")),
        {"command": {"argv": line.split()}},
        {"command": {"cmd": line}},
        {"action": f"shell {line}"},
        {"command": "{{ words | join(' ') }}", "vars": {"words": line.split()}},
        {"shell": "{{ item }}", "with_items": [line]},
        {"shell": f"{{% if flag %}}{line}{{% else %}}true{{% endif %}}"},
    ]


def nested(way, tasks, name, files):
    """A list of tasks that leads to `tasks`. The files that it needs are put in `files`."""
    if way in ("include_tasks", "import_tasks", "variable"):
        files[f"{name}.yml"] = json.dumps(tasks)
        if way == "variable":
            return [{"set_fact": {name: f"{name}.yml"}}, {"include_tasks": f"{{{{ {name} }}}}"}]
        return [{way: f"{name}.yml"}]
    if way in ("include_role", "import_role"):
        files[f"roles/{name}/tasks/main.yml"] = json.dumps(tasks)
        return [{way: {"name": name}}]
    return [{"block": [{"ping": None}], way: tasks, "when": "flag"}]


NESTINGS = st.lists(
    st.sampled_from(["block", "always", "include_tasks", "import_tasks", "variable", "include_role", "import_role"]),
    max_size=3,
)
commands = st.sampled_from([*FAULTS, *READS])


@st.composite
def scripts(draw, line):
    words = [draw(st.sampled_from(QUOTINGS))(word) for word in line.split()]
    script = " ".join([*draw(st.lists(st.sampled_from(WRAPPERS), max_size=2)), *words])
    script = draw(st.sampled_from(INDIRECTIONS))(script)
    for enclose in draw(st.lists(st.sampled_from(ENCLOSURES), max_size=2)):
        script = enclose(script)
    return script


def findings_in(files, entry):
    with tempfile.TemporaryDirectory() as directory:
        findings = report_on(write(Path(directory).resolve(), files), entry).findings
    # Some rewritings need Bash, which is a finding of its own.
    return {finding.rule for finding in findings} - {"bash-syntax-in-sh"}


def script_verdict(script):
    return findings_in({"a.sh": f"#!/bin/bash\n{script}\n"}, "a.sh")


def task_verdict(task, ways):
    files, tasks = {}, [task]
    for depth, way in enumerate(ways):
        tasks = nested(way, tasks, f"level{depth}", files)
    return findings_in({**files, "site.yml": json.dumps([{"hosts": "all", "tasks": tasks}])}, "site.yml")


def expected(line):
    return {FAULTS[line]} if line in FAULTS else set()


@seeded
@given(commands, st.data())
def test_rewriting_a_shell_command_keeps_its_verdict(line, data):
    assert script_verdict(data.draw(scripts(line))) == expected(line)


@seeded
@given(st.sampled_from(list(FAULTS)), st.sampled_from(SILENCERS), NESTINGS, st.data())
def test_a_comment_or_an_echo_removes_a_fault(line, silence, ways, data):
    script = silence(data.draw(scripts(line)))
    assert script_verdict(script) == set()
    assert task_verdict({"shell": script}, ways) == set()


@seeded
@given(commands, NESTINGS, st.data())
def test_rewriting_a_command_task_keeps_its_verdict(line, ways, data):
    task = data.draw(st.sampled_from(command_spellings(line)) | scripts(line).map(lambda script: {"shell": script}))
    assert task_verdict(task, ways) == expected(line)


MODULE_CALLS = [
    ("service", {"name": "etcd", "state": "stopped"}, {"forbidden-service-restart"}),
    ("service", {"name": "etcd", "state": "started"}, set()),
    ("systemd", {"name": "docker", "masked": "yes"}, {"forbidden-service-restart"}),
    ("reboot", {"msg": "now"}, {"forbidden-reboot"}),
    ("file", {"path": "/etc/netplan/a.yaml", "state": "absent"}, {"forbidden-network-change"}),
    ("stat", {"path": "/etc/netplan/a.yaml"}, set()),
    ("iptables", {"chain": "INPUT", "policy": "DROP"}, {"forbidden-firewall-change"}),
    ("replace", {"path": "/etc/a", "regexp": "quiet", "replace": "quiet,splash"}, {"not-idempotent"}),
]


@seeded
@given(st.sampled_from(MODULE_CALLS), NESTINGS, st.data())
def test_rewriting_a_module_call_keeps_its_verdict(call, ways, data):
    module, args, verdict = call
    assert task_verdict(data.draw(st.sampled_from(task_spellings(module, args))), ways) == verdict
