import pytest

from hookcheck.drivers.kind.driver import KindDriver
from hookcheck.drivers.kind.guard import breaches, prove_guard
from hookcheck.drivers.sandbox.driver import SandboxDriver
from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import Completed, NodeSpec


def test_a_node_that_does_not_answer_proves_nothing():
    with pytest.raises(RuntimeUnavailableError, match="no such container"):
        breaches(lambda _: Completed(125, b"", b"no such container"))


@pytest.mark.node
def test_a_node_in_a_user_namespace_passes_every_probe():
    with SandboxDriver().node(NodeSpec(), print) as node:
        assert breaches(lambda argv: node.run(argv, timeout=60)) == []


@pytest.mark.node
@pytest.mark.cluster
def test_the_privileged_control_plane_is_refused_with_the_probes_that_failed():
    with KindDriver().cluster(print, keep=False) as cluster, pytest.raises(RuntimeUnavailableError) as refused:
        prove_guard(lambda argv: cluster.engine.in_node(argv, timeout=60))

    for phrase in ("not guarded", "block devices", "CAP_MKNOD", "CAP_SYS_ADMIN", "settings in a fresh /proc"):
        assert phrase in str(refused.value)
