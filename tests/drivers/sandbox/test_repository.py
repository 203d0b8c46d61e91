import json
import os
import socket

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import NodeSpec
from hookcheck.model.packages import REPOSITORY, Demand

pytestmark = pytest.mark.node

EXTRA = f"linux-modules-extra-{os.uname().release}"
NAMES = [
    "jq",
    "wireguard",
    "libfile-temp-perl",
    "tree=1.8.0-1ubuntu1",
    "tree=9.0-1ubuntu1",
    "kubelet=1.28.2-1.1",
    EXTRA,
]
SPEC = NodeSpec(
    release="ubuntu/jammy", demand=Demand.of([*NAMES, "hello", "chronny", "mail-transport-agent"], ["snapd"])
)


@pytest.fixture(scope="module")
def node():
    with SandboxDriver().node(SPEC, print) as made:
        yield made


def sh(node, script):
    done = node.run(["sh", "-ec", f"exec 2>&1; {script}"], timeout=120)
    return done.code, done.stdout.decode()


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("apt-get install -y hello; hello", 0, "Hello, world!"),
        ("apt-get update --error-on=any; python3 -c 'import apt; apt.Cache().update()'", 0, "deb.debian.org"),
        ("apt-get install -y --reinstall jq", 0, "Setting up jq"),
        ("apt-get install -y tree=1.8.0-1ubuntu1; tree --version", 0, "tree v2"),
        ("apt-get install -y tree=9.0-1ubuntu1", 100, "was not found"),
        (f"apt-get install -y kubelet=1.28.2-1.1 {EXTRA}", 0, "Setting up kubelet (1.28.2-1.1)"),
        ("apt-get install -s wireguard", 0, "Inst wireguard-tools"),
        ("apt-get purge -y snapd", 0, "is not installed"),
        ("apt-get install -y snapd", 100, "has not fetched the package snapd"),
        ("apt-get install -y chronny", 100, "Unable to locate package chronny"),
    ],
)
def test_apt_works_without_a_network(node, script, code, said):
    result = sh(node, script)
    assert result[0] == code, result[1]
    assert said in result[1]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("http://archive.ubuntu.com/ubuntu jammy-updates main universe", ""),
        ("[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] https://deb.debian.org/debian stable main", ""),
        ("[signed-by=/etc/apt/keyrings/none.gpg] http://archive.ubuntu.com/ubuntu focal main", "not signed"),
        ("http://archive.ubuntu.com/ubuntu jamy main", "404"),
        ("https://packages.example.invalid/apt stable main", "Could not resolve 'packages.example.invalid'"),
    ],
)
def test_only_the_distributions_archives_answer(node, source, complaint):
    added = "/etc/apt/sources.list.d/added.list"
    code, said = sh(node, f"echo 'deb {source}' > {added}; trap 'rm {added}' EXIT; apt-get update --error-on=any")
    assert bool(code) == bool(complaint), said
    assert complaint in said


def test_what_is_absent_or_stood_in_for_is_told(node):
    absent = json.loads(sh(node, f"cat {REPOSITORY}/manifest.json")[1])["absent"]
    assert absent["chronny"] == "unknown chrony"
    assert absent["mail-transport-agent"].startswith("virtual ")
    assert absent["tree=9.0-1ubuntu1"].startswith("version 2.")
    assert f"the package {EXTRA}, which is empty" in node.stand_ins
    assert sh(node, f"find {REPOSITORY} -size +20M") == (0, "")  # wireguard depends on a kernel.


def test_only_a_new_name_needs_the_mirror(node, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HOOKCHECK_DEBIAN_MIRROR", f"http://127.0.0.1:{closed.getsockname()[1]}/debian")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr("hookcheck.drivers.images.mirrors.apt_proxy", lambda url, otherwise: None)
        with SandboxDriver().node(SPEC, print) as again:
            assert not again.reboot(timeout=60, restore=lambda: None).failure
            assert sh(again, "apt-get update --error-on=any; apt-get install -y hello")[0] == 0
        with pytest.raises(RuntimeUnavailableError) as raised:
            SandboxDriver().set_up(NodeSpec(demand=Demand(("fortunes-eo",))), print)
    assert "HOOKCHECK_DEBIAN_MIRROR" in raised.value.remedy
