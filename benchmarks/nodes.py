"""Sandbox nodes for the peers, which run playbooks and so may never run on this machine."""

import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial

from benchmarks.timing import Sample, require
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import Node, NodeSpec


def sandbox(spec: NodeSpec) -> AbstractContextManager[Node]:
    """The driver proves a node's isolation before it yields one."""
    return SandboxDriver().node(spec, partial(print, file=sys.stderr))


def timed_in(node: Node, argv: Sequence[str], cwd: str = "/") -> Sample:
    start = time.perf_counter()
    done = node.run(argv, cwd=cwd, timeout=600)
    seconds = time.perf_counter() - start
    output, errors = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    require(done.code == 0, f"`{shlex.join(argv)}` exited {done.code} in the node", output + errors)
    return Sample(seconds, None, output, errors)


def ansible_version(spec: NodeSpec) -> str:
    """This builds the image if need be, so that no timed run does."""
    with sandbox(spec) as node:
        version = timed_in(node, ["python3", "-c", "from ansible.release import __version__ as v; print(v)"])
    return f"ansible-core {version.output.strip()}"
