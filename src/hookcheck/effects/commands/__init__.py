"""What shell commands do. The keys of `COMMANDS` are command names, or globs such as `mkfs.*`."""

from hookcheck.effects.commands import (
    containers,
    databases,
    disks,
    distributions,
    documents,
    etcd,
    files,
    firewall,
    helm,
    http,
    iproute,
    keys,
    kubeadm,
    kubectl,
    network,
    power,
    processes,
    sed,
    services,
    shells,
    system,
    text,
    wrappers,
)
from hookcheck.model.grammar import CommandGrammar

_MODULES = (
    containers,
    disks,
    databases,
    documents,
    files,
    firewall,
    http,
    iproute,
    helm,
    keys,
    kubeadm,
    kubectl,
    distributions,
    etcd,
    network,
    power,
    processes,
    sed,
    services,
    shells,
    system,
    text,
    wrappers,
)

COMMANDS: dict[str, CommandGrammar] = {
    name: grammar for module in _MODULES for name, grammar in module.GRAMMARS.items()
}
