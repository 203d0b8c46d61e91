"""The Ansible releases that a node can have, and how one is installed there."""

import os
from dataclasses import dataclass

from hookcheck.drivers.images import mirrors, pypi
from hookcheck.drivers.images.pypi import Pinned
from hookcheck.drivers.images.steps import build_step, script
from hookcheck.model.errors import UsageError
from hookcheck.model.node import Node, Progress


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    files: tuple[Pinned, ...]

    @property
    def recipe(self) -> object:
        return [[file.sha256 for file in self.files], script("ansible.sh"), script("ansible_bytecode.py")]

    def install(self, node: Node, progress: Progress) -> None:
        index = mirrors.python_index(os.environ)
        for file in self.files:
            progress(f"Ansible {self.name}: downloading {file.filename}")
            save = 'mkdir -p /run/downloads && cat > "/run/downloads/$0"'
            build_step(node, f"copy {file.filename}", ["sh", "-c", save, file.project], pypi.download(file, index))
        progress(f"Ansible {self.name}: installing")
        helper = script("ansible_bytecode.py").encode()
        build_step(node, f"install Ansible {self.name}", ["sh", "-euc", script("ansible.sh")], helper)


def warm_recipe() -> object:
    return [script("ansible_warm.sh"), script("ansible_warm.py")]


def warm_up(node: Node) -> None:
    build_step(node, "warm Ansible up", ["sh", "-euc", script("ansible_warm.sh")], script("ansible_warm.py").encode())


KNOWN = (
    Series(
        "2.12",
        (
            Pinned(
                "ansible-core",
                "ansible-core-2.12.10.tar.gz",
                "feb1df61738cfc1f5e893b42a2ec1a7de32977d67e86707b45eb63d0c5c3c236",
            ),
            Pinned(
                "ansible", "ansible-5.10.0.tar.gz", "c77f556a7c3d9948f86639c5742aa885be25a7cdbda3bfb41a8314b60a3341e8"
            ),
            Pinned(
                "resolvelib",
                "resolvelib-0.5.4-py2.py3-none-any.whl",
                "8113ae3ed6d33c6be0bcbf03ffeb06c0995c099b7b8aaa5ddf2e9b3b3df4e915",
            ),
        ),
    ),
    Series(
        "2.16",
        (
            Pinned(
                "ansible-core",
                "ansible-core-2.16.3.tar.gz",
                "76a8765a8586064ef073a299562e308fa2c180a75b5f7569bbd0f61d4171cdb3",
            ),
            Pinned(
                "ansible", "ansible-8.3.0.tar.gz", "5e58001d7d6dc33e5d156ca343883b613ec988f69364b0a43f7124fe4b5be2f2"
            ),
            Pinned(
                "resolvelib",
                "resolvelib-1.0.1-py2.py3-none-any.whl",
                "d2da45d1a8dfee81bdd591647783e340ef3bcb104b54c383f70d422ef5cc7dbf",
            ),
        ),
    ),
)


def series(name: str) -> Series:
    for known in KNOWN:
        if known.name == name:
            return known
    raise UsageError(
        f"hookcheck has no ansible-core {name} for its nodes.",
        f"Choose one of: {', '.join(known.name for known in KNOWN)}.",
    )
