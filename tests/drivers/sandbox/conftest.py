import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec


@pytest.fixture
def node():
    with SandboxDriver().node(NodeSpec(), print) as node:
        yield node


@pytest.fixture
def sh(node):
    """Runs a script that must succeed, and returns what it printed."""

    def run(script, **options):
        result = node.run(["sh", "-ec", script], timeout=60, **options)
        assert result.code == 0, result.stderr.decode()
        return result.stdout.decode().strip()

    return run
