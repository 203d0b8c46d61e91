"""What a module does through the Ansible controller stays in the node, and the node leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.node


def processes():
    for directory in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            yield directory, (directory / "cmdline").read_bytes()


def namespace_of(process):
    with suppress(OSError):
        return (process / "ns/pid").readlink()


def wait_for_process(argument, gate):
    while gate.poll() is None:
        for process, command in processes():
            if command == f"sleep\0{argument}\0".encode():
                return process
        time.sleep(0.1)
    pytest.fail(f"the hook never started:\n{gate.stdout.read()}")


def cgroups_of(process):
    """The directories of the control groups that `process` is in and this test is not."""
    own = Path("/proc/self/cgroup").read_text().splitlines()
    names = {line.split(":", 2)[2] for line in (process / "cgroup").read_text().splitlines() if line not in own}
    roots = [Path("/sys/fs/cgroup"), *Path("/sys/fs/cgroup").iterdir()]
    return [path for root in roots for name in names if name != "/" and (path := root / name.lstrip("/")).is_dir()]


def test_the_controller_cannot_reach_the_host(day2_module, run_gate, tmp_path):
    (tmp_path / "private").write_text("for the host only")
    module = day2_module(
        "reach",
        f"""
        - ansible.builtin.command: test -e /etc/hookcheck-node
        - ansible.builtin.shell: mkdir -p {tmp_path} && touch {tmp_path}/delegated
          delegate_to: localhost
        - ansible.builtin.debug:
            msg: "{{{{ lookup('pipe', 'touch {tmp_path}/piped ' ~ playbook_dir ~ '/beside') }}}}"
        - ansible.builtin.command: ls {tmp_path}
          register: listing
        - ansible.builtin.assert:
            that:
              - listing.stdout_lines == ['delegated', 'piped']
              - lookup('env', 'HOST_ONLY') == ''
              - "'HOST_ONLY' not in ansible_env"
              - "'HOST_ONLY' not in lookup('pipe', 'cat /proc/[0-9]*/environ 2>/dev/null; true')"
        """,
    )

    run = run_gate(tmp_path, "-k", "apply", "-p", "no:cacheprovider", env={"HOST_ONLY": "1"})

    assert run.outcomes == {"apply[default]": "passed"}, run.output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["modules", "private"]
    assert sorted(path.name for path in module.iterdir()) == ["main.yaml", "metadata.yaml"]


@pytest.mark.parametrize("ending", ["hook ends", "ctrl-c"])
def test_nothing_stays_behind(ending, day2_module, tmp_path, request):
    seconds = f"300.{uuid.uuid4().int % 10**9}"  # Tells this test's process from any other.
    day2_module("slow", f"- ansible.builtin.command: sleep {seconds}")
    mounts = Path("/proc/self/mountinfo").read_text()

    with subprocess.Popen(
        [sys.executable, "-m", "pytest", "--hookcheck", "-k", "apply"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits SIG_IGN.
    ) as gate:
        hook = wait_for_process(seconds, gate)
        namespace, cgroups = namespace_of(hook), cgroups_of(hook)
        # While this is open, no other node can be given the namespace's number.
        pin = os.open(hook / "ns/pid", os.O_RDONLY)
        request.addfinalizer(lambda: os.close(pin))
        if ending == "ctrl-c":
            os.killpg(gate.pid, signal.SIGINT)
        else:
            os.kill(int(hook.name), signal.SIGTERM)
        output = gate.stdout.read()

    assert gate.returncode == (pytest.ExitCode.INTERRUPTED if ending == "ctrl-c" else 1), output
    assert namespace != namespace_of(Path("/proc/self"))
    assert [command for process, command in processes() if namespace_of(process) == namespace] == []
    assert cgroups
    assert [path for path in cgroups if path.exists()] == []
    assert Path("/proc/self/mountinfo").read_text() == mounts


def test_a_hook_that_hangs_fails(day2_module, run_gate, tmp_path):
    day2_module("hangs", "- name: Wait\n  ansible.builtin.command: sleep 300")

    run = run_gate(tmp_path, "-k", "apply", "--hookcheck-timeout=0.01")

    assert run.outcomes == {"apply[default]": "failed"}, run.output
    assert "did not finish in 0.01 s" in run.messages["apply[default]"]
