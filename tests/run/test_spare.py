from contextlib import contextmanager

import pytest

from hookcheck.model.errors import RuntimeUnavailableError
from hookcheck.model.node import NodeSpec
from hookcheck.run.nodes.spare import Spare
from hookcheck.testing import FakeDriver


def test_a_spare_serves_once_and_only_its_own_spec():
    driver = FakeDriver()
    spare = Spare(driver)
    spare.boot(NodeSpec("a"))

    with spare.node(NodeSpec("b"), print) as other, spare.node(NodeSpec("a"), print) as first:
        assert (other.spec.hostname, first.spec.hostname, len(driver.nodes)) == ("b", "a", 2)
        with spare.node(NodeSpec("a"), print) as second:
            assert second is not first

    assert [node.running for node in driver.nodes] == [False] * 3


def test_a_spare_that_nobody_takes_is_removed():
    driver = FakeDriver()
    spare = Spare(driver)
    spare.boot(NodeSpec("a"))
    spare.boot(NodeSpec("b"))
    spare.close()
    assert [node.running for node in driver.nodes] == [False, False]


def test_a_failed_boot_is_told_to_whoever_asks_for_a_node():
    class Broken:
        @contextmanager
        def node(self, spec, progress):
            raise RuntimeUnavailableError("no room", "Free some.")
            yield

    spare = Spare(Broken())
    spare.boot(NodeSpec())
    with pytest.raises(RuntimeUnavailableError, match="no room"), spare.node(NodeSpec(), print):
        pass
    spare.close()
