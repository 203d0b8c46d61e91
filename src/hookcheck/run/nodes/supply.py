"""The testbeds of one case. Each is made when its lane needs it, and removed when that lane is over."""

from collections.abc import Callable
from contextlib import ExitStack

from hookcheck.run.nodes.testbed import Testbed


class Supply:
    """`make` is told whether its testbed is the first. If it `holds`, those that are not disposable stay."""

    def __init__(
        self, make: Callable[[ExitStack, bool], Testbed], stack: ExitStack, *, is_renewable: bool, holds: bool
    ) -> None:
        self.unwatched = ""  # Why something may have gone unseen on a testbed that was released.
        self._make, self._stack = make, stack
        self._is_renewable, self._holds = is_renewable, holds
        self._stacks: dict[Testbed, ExitStack] = {}

    @property
    def made(self) -> list[Testbed]:
        return list(self._stacks)

    def open(self) -> Testbed | None:
        if self._stacks and not self._is_renewable:
            return None
        own = self._stack.enter_context(ExitStack())
        testbed = self._make(own, not self._stacks)
        self._stacks[testbed] = own
        return testbed

    def release(self, testbed: Testbed) -> None:
        self.unwatched = self.unwatched or testbed.unwatched
        if not self._holds or testbed.is_disposable:
            self._stacks[testbed].close()
