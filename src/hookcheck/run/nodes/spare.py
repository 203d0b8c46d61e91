"""Boots the next node while a case waits for its cluster."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

from hookcheck.model.node import Driver, Node, NodeSpec, Progress
from hookcheck.run.background import in_background


class Spare:
    """At most one fresh node, for whoever next asks for the same spec. `close` removes it."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._waiting: tuple[NodeSpec, Future[Node], ExitStack] | None = None

    def boot(self, spec: NodeSpec) -> None:
        self.close()
        stack = ExitStack()
        booting = in_background(lambda: stack.enter_context(self._driver.node(spec, lambda _: None)))
        self._waiting = spec, booting, stack

    @contextmanager
    def node(self, spec: NodeSpec, progress: Progress) -> Iterator[Node]:
        """The spare if it fits, and else a new node. So a spare's failure to boot is told only if it recurs."""
        if self._waiting:
            offered, booting, stack = self._waiting
            if offered == spec and not booting.exception() and booting.result().running:
                self._waiting = None
                with stack:
                    yield booting.result()
                return
        with self._driver.node(spec, progress) as node:
            yield node

    def close(self) -> None:
        if self._waiting:
            _, booting, stack = self._waiting
            booting.exception()  # It waits.
            self._waiting = None
            stack.close()
