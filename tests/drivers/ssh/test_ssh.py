from concurrent.futures import ThreadPoolExecutor

import pytest

from hookcheck.drivers.ssh import SshDriver
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import NodeSpec
from hookcheck.testing.contract import DriverContract

pytestmark = pytest.mark.node

SSH = ("--hookcheck-driver=ssh", "--hookcheck-ssh=lab")
GROWS = """
- ansible.builtin.shell: test -f /etc/hookcheck-node && echo more >> /etc/motd
  changed_when: false
- ansible.builtin.copy: {dest: /opt/left-behind, content: "on"}
"""


def refusal(address="lab", **spec):
    with pytest.raises(HookcheckError) as raised, SshDriver().node(NodeSpec(address=address, **spec), print):
        pass
    return str(raised.value)


@pytest.fixture(scope="class")
def reachable(sshd):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sshd.path)
        yield


@pytest.mark.usefixtures("reachable")
class TestContract(DriverContract):
    driver = SshDriver()
    spec = NodeSpec(address="lab")
    # These need capabilities that a real machine does not have.
    test_a_fresh_node_shares_nothing_and_is_removed = None
    test_changed_and_deleted_files_are_touched_and_keep_their_originals = None
    test_a_relay_reaches_its_socket = None
    test_a_reboot_keeps_the_disk_and_empties_run = None


def test_refusals(machine):
    assert "no default host" in refusal(None)
    assert "Host key verification failed" in refusal("stranger")
    assert "Cannot become root" in refusal("guest@lab")
    for path, cause in [
        ("/etc/hookcheck-node", "lab has no /etc/hookcheck-node"),
        ("/usr/local/bin/ansible-playbook", "Install ansible-core 2.12 there"),
    ]:
        machine.sh(f"mv {path} {path}.away")
        try:
            assert cause in refusal(ansible="2.12")
        finally:
            machine.sh(f"mv {path}.away {path}")


def test_the_node(machine, tmp_path):
    machine.sh("mkdir /srv/t && cd /srv/t && touch same edited removed")
    (tmp_path / "file").write_text("sent")
    with SshDriver().node(NodeSpec(address="lab", ansible="2.16"), print) as node:
        assert "in place of 2.16" in node.stand_ins[0]
        assert b"SSH_CONNECTION" not in node.run(["env"], timeout=30).stdout

        node.put(tmp_path, f"{WORKSPACE}/copy")
        assert machine.sh(f"cat {WORKSPACE}/copy/file") == "sent"
        machine.sh("cd /srv/t && echo x > edited && touch -r same edited && rm removed && touch new")
        assert [p for p in node.touched_paths() if p.startswith("/srv")] == [
            f"/srv/t/{name}" for name in ("edited", "new", "removed")
        ]
        assert node.original("/srv/t/removed").is_file()
        assert not node.original("/srv/t/new").exists()
    machine.sh(f"test ! -e {WORKSPACE}")


def test_a_reboot_waits_for_the_next_boot(machine):
    def firmware():
        assert machine.node._namespaces.has_ended(within=120)
        machine.boot()

    with SshDriver().node(NodeSpec(address="lab"), print) as node, ThreadPoolExecutor() as pool:
        machine.sh("touch /run/before")
        booting = pool.submit(firmware)
        rebooted = node.reboot(timeout=120, restore=lambda: node.run(["touch", "/run/after"], timeout=60))
        booting.result()
        assert (rebooted.failure, node.running) == ("", True)
        machine.sh("test -e /run/after -a ! -e /run/before")


def test_the_gate(machine, day2_module, run_gate, tmp_path):
    day2_module("grows", GROWS)
    (tmp_path / "hookcheck.toml").write_text('[[case]]\npath = "modules/grows"\nvalues = {}\nreset = {}\n')
    run = run_gate(tmp_path, *SSH)
    outcomes = [run.outcomes[f"{check}[default]"] for check in ("apply", "idempotent", "reset", "forbidden")]
    assert outcomes == ["passed", "failed", "failed", "passed"], run.output
    assert "+more" in run.messages["idempotent[default]"]
    assert "/opt/left-behind" not in run.messages["idempotent[default]"]
    assert "/opt/left-behind" in run.messages["reset[default]"]
    assert "left unjudged" in run.output
    assert machine.sh("cat /opt/left-behind") == "on"


def test_a_forbidden_bundle_is_refused_even_if_allowed(machine, day2_module, run_gate, tmp_path):
    day2_module("restarts", "- ansible.builtin.shell: test -f /etc/hookcheck-node && systemctl restart kubelet")
    allowance = '[[allow]]\nrule = "forbidden-service-restart"\npath = "modules/**"\nreason = "drained"\n'
    (tmp_path / "hookcheck.toml").write_text(allowance)
    before = machine.sh("systemctl show -p InvocationID kubelet")
    run = run_gate(tmp_path, *SSH)
    assert (run.outcomes["lint"], run.outcomes["apply[default]"]) == ("passed", "error")
    assert "main.yaml:4: forbidden-service-restart" in run.messages["apply[default]"]
    assert machine.sh("systemctl show -p InvocationID kubelet") == before
