"""The files that say which machine a node is."""

import re
import uuid

from hookcheck.model.errors import UsageError
from hookcheck.model.node import NodeSpec
from hookcheck.model.stand_in import StandIn

_UBUNTU = {"ubuntu/focal": "20.04", "ubuntu/jammy": "22.04", "ubuntu/noble": "24.04"}
_NATIVE = "debian/bookworm"
_READS_RELEASE = r"ansible_(?:facts\W+)?(?:distribution|lsb)|os-release|lsb[-_]release"


def identity_files(spec: NodeSpec) -> dict[str, str]:
    """Their content, by path."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]{0,62}", spec.hostname):
        raise UsageError(f"{spec.hostname!r} is not a host name.", "Use up to 63 letters, digits, dots and hyphens.")
    return {
        "/etc/hostname": f"{spec.hostname}\n",
        "/etc/hosts": f"127.0.0.1 localhost\n127.0.1.1 {spec.hostname}\n::1 ip6-localhost ip6-loopback\n",
        "/etc/resolv.conf": "",
        "/etc/machine-id": f"{uuid.uuid5(uuid.NAMESPACE_DNS, spec.hostname).hex}\n",
        **_release_files(spec.release or _NATIVE),
    }


def release_stand_ins(spec: NodeSpec) -> tuple[str, ...]:
    version = _UBUNTU.get(spec.release or _NATIVE)
    phrase = f"Ubuntu {version}'s release facts, over Debian 12's packages"
    return (StandIn(phrase, words=_READS_RELEASE, general=True),) if version else ()


def _release_files(release: str) -> dict[str, str]:
    if release == _NATIVE:
        return {}
    if release not in _UBUNTU:
        raise UsageError(
            f"A node cannot present itself as {release!r}.", f"Choose one of: {', '.join([_NATIVE, *_UBUNTU])}."
        )
    version, codename = _UBUNTU[release], release.removeprefix("ubuntu/")
    title = f"Ubuntu {version} LTS"
    return {
        "/usr/lib/os-release": (
            f'PRETTY_NAME="{title}"\nNAME="Ubuntu"\nVERSION_ID="{version}"\nVERSION="{version} LTS ({codename})"\n'
            f"VERSION_CODENAME={codename}\nID=ubuntu\nID_LIKE=debian\nUBUNTU_CODENAME={codename}\n"
        ),
        "/etc/lsb-release": (
            f"DISTRIB_ID=Ubuntu\nDISTRIB_RELEASE={version}\nDISTRIB_CODENAME={codename}\n"
            f'DISTRIB_DESCRIPTION="{title}"\n'
        ),
    }
