"""The hook called a command that the node lacks."""

import posixpath
import re
from difflib import get_close_matches

from hookcheck.run.cases.values import as_toml
from hookcheck.run.causes.failure import Failure, Slip

_MISSING = re.compile(
    r"(?m)([\w./+-]+): (?:command )?not found$"
    r"|Failed to find required executable \"?([\w./+-]+)"
    r"|No such file or directory: b'([\w./+-]+)'"
)
_STOOD_IN = re.compile(r"([\w.-]+): the test node has only a stand-in")
_DIRECTORIES = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
_OF_KUBERNETES = frozenset({"containerd", "crictl", "ctr", "docker", "helm", "kubeadm", "kubectl", "kubelet", "runc"})
# What servers commonly have, by Debian's package.
_PACKAGES = {
    "apparmor": ("aa-status", "apparmor_parser"),
    "auditd": ("auditctl", "augenrules"),
    "bind9-dnsutils": ("dig", "nslookup"),
    "chrony": ("chronyc",),
    "conntrack": ("conntrack",),
    "curl": ("curl",),
    "dmidecode": ("dmidecode",),
    "ethtool": ("ethtool",),
    "gdisk": ("sgdisk",),
    "git": ("git",),
    "gnupg": ("gpg",),
    "iputils-ping": ("ping",),
    "ipset": ("ipset",),
    "ipvsadm": ("ipvsadm",),
    "jq": ("jq",),
    "lsb-release": ("lsb_release",),
    "lsof": ("lsof",),
    "lvm2": ("lvcreate", "lvs", "pvcreate", "pvs", "vgcreate", "vgs"),
    "mdadm": ("mdadm",),
    "multipath-tools": ("multipath",),
    "net-tools": ("ifconfig", "netstat", "route"),
    "netcat-openbsd": ("nc",),
    "netplan.io": ("netplan",),
    "openssl": ("openssl",),
    "numactl": ("numactl",),
    "nvme-cli": ("nvme",),
    "open-iscsi": ("iscsiadm",),
    "parted": ("parted", "partprobe"),
    "pciutils": ("lspci",),
    "rsync": ("rsync",),
    "smartmontools": ("smartctl",),
    "socat": ("socat",),
    "ufw": ("ufw",),
    "unzip": ("unzip",),
    "wget": ("wget",),
    "xfsprogs": ("mkfs.xfs",),
}
_MISSPELT = 0.85  # How like one of the node's commands a name has to be.


def explain(failure: Failure) -> str:
    if stood_in := _STOOD_IN.findall(failure.last_words):
        remedy = failure.paste(replacing(stood_in[-1]))
        return f"The sandbox's `{stood_in[-1]}` is a stand-in that only answers questions. To go on, {remedy}"
    found = _MISSING.findall(failure.last_words)
    called = "".join(found[-1]) if found else ""
    directory, name = posixpath.split(called)
    if not name or directory not in ("", *_DIRECTORIES):
        return ""
    present = failure.ask("sh", "-c", 'ls "$@" 2>/dev/null; true', "sh", *_DIRECTORIES).split()
    if name in present:  # The hook looked in the wrong place.
        return ""
    if package := next((package for package, names in _PACKAGES.items() if name in names), None):
        line = f"prepare.packages = {as_toml([*failure.case.prepare.packages, package])}"
        return f"The test node has no `{name}`. If your real nodes have it, {failure.paste(line)}"
    remedy = failure.paste(replacing(called))
    if name in _OF_KUBERNETES:
        return f"The sandbox has no `{name}`. Use --hookcheck-driver=kind, or {remedy}"
    if alike := get_close_matches(name, present, 1, _MISSPELT):
        return Slip(f"Did you mean `{alike[0]}`?")
    return f"Check the name `{name}`, and that the bundle installs it. If real nodes have that command, {remedy}"


def replacing(command: str) -> str:
    """The line of a case that stands in for a command."""
    key = command if re.fullmatch(r"[\w-]+", command, re.ASCII) else as_toml(command)
    return f'prepare.commands.{key} = "exit 0"'
