"""Modules that change networking, the firewall or disks."""

from collections.abc import Iterator
from typing import NamedTuple

from hookcheck.effects.modules.arguments import path, state, text, undecided
from hookcheck.model.effect import Change, Resource, Verb
from hookcheck.model.grammar import ModuleCall, ModuleGrammar, Outcome


class _Module(NamedTuple):
    resource: Resource
    subject: str
    harmless_states: tuple[str, ...] = ()
    default_state: str = ""


_MODULES = {
    "ip_netns": _Module(Resource.NETWORK, "a network namespace"),
    "nmstate": _Module(Resource.NETWORK, "network connections"),
    "netplan": _Module(Resource.NETWORK, "the netplan configuration"),
    "network_connections": _Module(Resource.NETWORK, "network connections"),
    "nmcli": _Module(Resource.NETWORK, "a NetworkManager connection"),
    "openvswitch_bond": _Module(Resource.NETWORK, "an Open vSwitch bond"),
    "openvswitch_bridge": _Module(Resource.NETWORK, "an Open vSwitch bridge"),
    "openvswitch_db": _Module(Resource.NETWORK, "the Open vSwitch database", ("read",)),
    "openvswitch_port": _Module(Resource.NETWORK, "an Open vSwitch port"),
    "awall": _Module(Resource.FIREWALL, "awall policies"),
    "firewalld": _Module(Resource.FIREWALL, "firewalld rules"),
    "firewall_lib": _Module(Resource.FIREWALL, "firewalld rules"),
    "iptables": _Module(Resource.FIREWALL, "iptables rules"),
    "iptables_raw": _Module(Resource.FIREWALL, "iptables rules"),
    "iptables_state": _Module(Resource.FIREWALL, "iptables rules", ("saved",)),
    "ufw": _Module(Resource.FIREWALL, "ufw rules"),
    "blivet": _Module(Resource.DISK, "storage pools and volumes"),
    "filesystem": _Module(Resource.DISK, "a file system"),
    "luks_device": _Module(Resource.DISK, "an encrypted volume", ("opened", "closed")),
    "lvg": _Module(Resource.DISK, "an LVM volume group"),
    "lvg_rename": _Module(Resource.DISK, "an LVM volume group"),
    "lvm_pv": _Module(Resource.DISK, "an LVM physical volume"),
    "lvm_pv_move_data": _Module(Resource.DISK, "an LVM physical volume"),
    "lvol": _Module(Resource.DISK, "an LVM logical volume"),
    "parted": _Module(Resource.DISK, "a partition table", ("info",), "info"),
    "vdo": _Module(Resource.DISK, "a VDO volume"),
    "zfs": _Module(Resource.DISK, "a ZFS file system"),
    "zpool": _Module(Resource.DISK, "a ZFS pool"),
}


def _change(call: ModuleCall) -> Iterator[Outcome]:
    module = _MODULES[call.name]
    wanted = state(call, module.default_state)
    if wanted is None and module.harmless_states:
        yield undecided(call)
    elif wanted not in module.harmless_states:
        yield Change(Verb.CHANGE, module.resource, module.subject)
    elif wanted == "saved":
        yield Change(Verb.WRITE, Resource.FILE, path(call, "path"))


def _interfaces_file(call: ModuleCall) -> Iterator[Outcome]:
    # Without an option to set, the module only reports.
    if text(call, "option"):
        yield Change(Verb.CHANGE, Resource.NETWORK, "an interface's configuration")


GRAMMARS: dict[str, ModuleGrammar] = {**dict.fromkeys(_MODULES, _change), "interfaces_file": _interfaces_file}
