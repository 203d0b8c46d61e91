"""The argument specs of real modules judge the tables: lint must not refuse what a module takes."""

import json

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from hookcheck_rules import tables

SAMPLE = {
    "ansible.builtin": """apt apt_key apt_repository assemble blockinfile command copy cron debconf dnf dpkg_selections
        file find get_url getent git group hostname iptables known_hosts lineinfile package_facts pip replace rpm_key
        setup slurp stat systemd sysvinit tempfile unarchive uri user wait_for yum yum_repository""",
    "ansible.posix": "acl authorized_key firewalld mount seboolean selinux synchronize sysctl",
    "community.general": """alternatives apk archive filesystem ini_file kernel_blacklist locale_gen lvg lvol modprobe
        nmcli pam_limits pamd parted snap timezone ufw zypper""",
    "community.crypto": "luks_device openssh_keypair openssl_csr openssl_privatekey x509_certificate",
    "community.docker": "docker_image docker_login docker_network docker_volume",
    "containers.podman": "podman_container podman_image",
}
# Each module is stopped as it hands over its spec, before it has done anything.
ORACLE = """
import importlib, json, sys
from ansible.module_utils import basic
from ansible.plugins import loader
from ansible.release import __version__

class Stop(BaseException):
    pass

def stop(self, argument_spec, *args, add_file_common_args=False, **kwargs):
    raise Stop({**(basic.FILE_COMMON_ARGUMENTS if add_file_common_args else {}), **argument_spec})

basic.AnsibleModule.__init__ = stop
getattr(loader, "init_plugin_loader", list)()
specs = {}
for name in json.load(sys.stdin):
    path = loader.module_loader.find_plugin(name)
    package = path[path.rindex("/ansible_collections/" if "_collections/" in path else "/ansible/") + 1 : -3]
    try:
        importlib.import_module(package.replace("/", ".")).main()
    except Stop as stopped:
        specs[name] = stopped.args[0]
print(json.dumps([__version__, specs], default=lambda value: list(value) if hasattr(value, "__iter__") else None))
"""


def disagreements(module, spec, release):
    facts, options = tables.facts(module, release), tables.options(module, release)
    choices = {name: set(values) for name, *values in facts.get("choices", ())}
    for name, traits in spec.items():
        names = (each for each in (name, *(traits.get("aliases") or ())) if not each.startswith("_"))
        yield from (f"{module} takes {each}" for each in names if each not in options)
        if name in choices and choices[name] != set(map(str, traits.get("choices") or ())):
            yield f"{module} has other choices of {name}: {traits.get('choices')}"
        is_left_to_code = name.startswith("_") or (module, name) == ("ansible.builtin.uri", "url")
        if not is_left_to_code and ([name] in facts.get("required", ())) != bool(traits.get("required")):
            yield f"{module} has required={traits.get('required')} for {name}"


@pytest.mark.node
@pytest.mark.parametrize("series", ["2.12", "2.16"])
def test_real_argument_specs_agree(series):
    modules = [f"{collection}.{name}" for collection, names in SAMPLE.items() for name in names.split()]
    script = 'exec $(sed -n "1s/^#!//p" "$(command -v ansible-playbook)") -c "$0"'
    with SandboxDriver().node(NodeSpec(ansible=series), print) as node:
        done = node.run(["sh", "-c", script, ORACLE], timeout=300, stdin=json.dumps(modules).encode())
    assert done.code == 0, done.stderr.decode()
    version, specs = json.loads(done.stdout)
    assert list(specs) == modules
    release = tables.release_with(version)
    assert [each for module in modules for each in disagreements(module, specs[module], release)] == []
