"""Registers the built-in formats."""

from hookcheck.formats import ansible, day2, helmsman, kubeadm, openfuyao, shell
from hookcheck.hookspecs import Format, hookimpl


@hookimpl
def hookcheck_formats() -> list[Format]:
    # The general formats come last, and get what no platform has claimed.
    return [
        Format("kubeadm", kubeadm.find, kubeadm.load, rank=10),
        Format("day2", day2.find, day2.load, rank=20),
        Format("openfuyao", openfuyao.find, openfuyao.load, rank=50),
        Format("helmsman", helmsman.find, helmsman.load, rank=40),
        Format("ansible", ansible.find, ansible.load, rank=80),
        Format("shell", shell.find, shell.load, rank=90),
    ]
