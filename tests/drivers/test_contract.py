"""The contract holds for the sandbox and the fake, and fails for broken drivers. For ssh and kind, see their tests."""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from hookcheck.testing import FakeDriver
from hookcheck.testing.contract import DriverContract, FileContract


@pytest.mark.node
class TestSandbox(DriverContract):
    driver = SandboxDriver()


class TestFake(FileContract):
    driver = FakeDriver()


BROKEN = """
from contextlib import nullcontext
from hookcheck.api import Completed
from hookcheck.testing import FakeDriver, FakeNode
from hookcheck.testing.contract import FileContract

class Forgetful(FakeNode):
    stand_ins = "everything"
    def touched_paths(self): return []

class OneNode:
    name, throwaway, only = "one", True, Forgetful()
    def node(self, spec, progress): return nullcontext(self.only)

class TestOneNode(FileContract):
    driver = OneNode()

class TestUnmarked(FileContract):
    driver = FakeDriver(lambda node, argv, env: Completed(1, b"", b""))
"""


def test_a_broken_driver_fails(pytester):
    pytester.makepyfile(test_broken=BROKEN)
    result = pytester.runpytest("-p", "no:cacheprovider")
    result.assert_outcomes(passed=1, skipped=1, failed=4, errors=4)
    for fault in ("has no /etc/hookcheck-node", "is one string", "not among the touched", "a file of another node"):
        assert fault in result.stdout.str()


def test_a_wrong_declaration_fails():
    class Mistyped(FileContract):
        driver = SimpleNamespace(name="lab", throwaway=True, hookcheck_options=["region"], node=FakeDriver().node)

    with pytest.raises(TypeError, match="not DriverOption"), Mistyped._open(NodeSpec()):
        pass


class Faulty:
    """A real node with some members replaced."""

    def __init__(self, node, **members):
        self.node = node
        vars(self).update(members)

    def __getattr__(self, name):
        return getattr(self.node, name)


@pytest.mark.node
def test_each_fault_of_a_real_node_fails(tmp_path, monkeypatch):
    contract = DriverContract()
    (tmp_path / "other").write_text("other")
    (tmp_path / "tree").mkdir()
    with SandboxDriver().node(NodeSpec(), print) as real:

        def running(change=lambda done: done, **forced):
            return Faulty(real, run=lambda argv, **given: change(real.run(argv, **given | forced)))

        def put_executable(source, destination):
            real.put(source, destination)
            real.run(["chmod", "-R", "755", destination], timeout=60)

        for test, node, *arguments in [
            (contract.test_a_command_gives_its_status_and_both_streams, running(lambda done: replace(done, code=0))),
            (contract.test_a_command_gets_what_it_is_given_as_root, running(cwd="/")),
            (contract.test_a_command_inherits_no_environment, running(env={"HOOKCHECK_CONTRACT": "x"}), monkeypatch),
            (
                contract.test_a_deadline_ends_a_command_and_its_children,
                running(lambda done: replace(done, timed_out=False)),
                "/srv",
            ),
            (contract.test_put_keeps_modes_and_links, Faulty(real, put=put_executable), "/srv", tmp_path / "tree"),
            (contract.test_an_untouched_file_is_its_original, Faulty(real, original=lambda _: tmp_path / "other")),
        ]:
            with pytest.raises(AssertionError):
                test(node, *arguments)

        class Deaf(DriverContract):
            """Its node has no relay, and reports no change."""

            blind = Faulty(real, touched_paths=list)
            driver = SimpleNamespace(name="deaf", throwaway=True, node=lambda *_: nullcontext(Deaf.blind))

        with pytest.raises(AssertionError, match="Connection refused"):
            Deaf().test_a_relay_reaches_its_socket()
        with pytest.raises(AssertionError, match="not among the touched"):
            Deaf().test_changed_and_deleted_files_are_touched_and_keep_their_originals()
