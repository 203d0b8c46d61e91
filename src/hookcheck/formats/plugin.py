"""Registers the built-in formats."""

from hookcheck.formats import ansible, day2, helm, helmsman, kubeadm, manifests, openfuyao, shell
from hookcheck.hookspecs import Format, hookimpl


@hookimpl
def hookcheck_formats() -> list[Format]:
    return [package.FORMAT for package in (ansible, day2, helm, helmsman, kubeadm, manifests, openfuyao, shell)]
