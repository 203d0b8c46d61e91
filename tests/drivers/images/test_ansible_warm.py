"""Cold Ansible judges the warm one."""

import json

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec

pytestmark = pytest.mark.node

WARM = "HOOKCHECK_WARM=1 HOOKCHECK_BYTECODE=1"
# Prints what a module was sent, and where it runs.
SPY = """
import hashlib, os, zipfile
from ansible.module_utils import basic
payload = zipfile.ZipFile(basic.__file__.partition(".zip")[0] + ".zip")
sent = {n: hashlib.md5(payload.read(n)).hexdigest() for n in payload.namelist() if n != "sitecustomize.py"}
stored = payload.getinfo("ansible/module_utils/basic.py").compress_type == zipfile.ZIP_STORED
with open("/srv/sent", "a") as log:
    print(sorted(sent.items()), os.getuid(), os.getcwd(), os.environ.get("COLOUR"), file=log)
with open("/srv/recalled", "a") as log:
    print(stored, file=log)
"""
PLAY = [
    {
        "hosts": "localhost",
        "gather_facts": False,
        "tasks": [
            {"ping": {}, "environment": {"COLOUR": "red"}, "become": True, "become_user": "nobody"},
            {"debug": {"msg": "{{ lookup('ini', 'forks', section='defaults', file='ansible.cfg') }}"}},
            {"ansible.posix.sysctl": {"no_such": "option"}, "ignore_errors": True},
        ],
    }
]
# The spy is called as the payload is about to be removed.
SET_UP = """
mkdir -p /srv/bundle && cd /srv/bundle && cat > site.yml
printf '[defaults]\\nforks = 7\\nstdout_callback = oneline\\n[connection]\\npipelining = true\\n' > ansible.cfg
site=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
printf %s "$0" > "$site/spy.py"
cat > "$site/spy.pth" <<'END'
import sys; sys.addaudithook(lambda e, a: e == "shutil.rmtree" and "_ping_payload" in str(a) and __import__("spy"))
END
ln -s "$site/ansible/module_utils" /srv/installed
"""
RUN = """
cd /srv/bundle && install -m 666 /dev/null /srv/sent && install -m 666 /dev/null /srv/recalled
env $0 ansible-playbook site.yml $1 2>&1; echo "exit $?"; cat /srv/sent
"""
OWN_FILE = (
    "mkdir /srv/bundle/module_utils; (cat /srv/installed/_text.py; echo '# own') >/srv/bundle/module_utils/_text.py"
)
EDITED_FILE = "rm -r /srv/bundle/module_utils; echo 'import ansible.module_utils.api' >> /srv/installed/basic.py"


@pytest.mark.parametrize("series", ["2.12", "2.16"])
def test_warm_ansible_does_what_cold_ansible_does(series):
    with SandboxDriver().node(NodeSpec(ansible=series), print) as node:

        def sh(script, *arguments, stdin=b""):
            done = node.run(["sh", "-c", script, *arguments], stdin=stdin, timeout=120)
            assert done.code == 0, done.stderr
            return done.stdout.decode()

        sh(SET_UP, SPY, stdin=json.dumps(PLAY).encode())
        cold = sh(RUN, "")
        assert all(
            part in cold for part in ("exit 0", "65534 /srv/bundle red", '"msg": "7"', "ansible/modules/ping.py")
        )
        assert sh(RUN, WARM) == cold
        assert sh("cat /srv/recalled") == "True\n"

        sh("cat > /srv/bundle/site.yml", stdin=json.dumps([{**PLAY[0], "tasks": [{"ping": {}}]}]).encode())
        sh(OWN_FILE)
        own = sh("md5sum /srv/bundle/module_utils/_text.py").split()[0]
        assert own in sh(RUN, WARM)
        sh(EDITED_FILE)
        assert "module_utils/api.py" not in cold
        assert "module_utils/api.py" in sh(RUN, WARM)
