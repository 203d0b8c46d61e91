"""Decides what to lint when. The file that was typed in last goes first, and a lint of an older text is given up.

In a small project, all the bundles that use a file are linted at once, in a thread. Elsewhere only its own bundles
are, after a preview if they are large, and the others follow in a pause, in a process.
"""

import asyncio
import gc
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from threading import Event
from typing import TypeVar

from hookcheck.lint.session import Outcome, Session
from hookcheck.lsp.documents import Document, Documents
from hookcheck.lsp.memory import Housekeeper
from hookcheck.lsp.worker import check_apart
from hookcheck.syntax.files import real
from hookcheck.syntax.live import Stamps, names_of, stamp_of

T = TypeVar("T")
_BURST_SECONDS = 0.005  # Changes that were sent together are read before any is linted.
_SLOW_SECONDS = 0.08  # A file whose own bundles take longer gets a preview first.
_TYPING_SECONDS = 0.15  # After a preview, the next key is likely to come this soon.
_PAUSE_SECONDS = 0.6
_IDLE_SECONDS = 5.0  # A full collection takes as long as the answer to a key may.
_POLL_SECONDS = 1.0
_POLL_SHARE = 0.01  # Of the time, at most.


class Scheduler:
    """All its methods are called in the event loop. `publish` is also told if this answers a change."""

    def __init__(self, documents: Documents, session: Session, publish: Callable[[Document, bool], None]) -> None:
        self._documents, self._session, self._publish = documents, session, publish
        self._due: dict[Document, None] = {}  # The last comes first.
        self._due_wide: dict[Document, None] = {}
        self._thread = ThreadPoolExecutor(1)
        self._housekeeper = Housekeeper()
        self._unwanted = Event()
        self._work: asyncio.Task[None] | None = None
        self._progress = asyncio.Event()
        self._disk_may_differ = asyncio.Event()
        self._polling: asyncio.Task[None] | None = None

    def changed(self, path: Path, document: Document | None = None) -> None:
        """The text of `path` is another now. `document` is left out if it was closed."""
        names = names_of(path)
        self._outdated(lambda outcome: not names.isdisjoint(outcome.stamps), document)

    def recheck(self) -> None:
        self._due |= dict.fromkeys(self._documents)
        self._due_wide |= self._due
        self._restart()

    def look_at_disk(self) -> None:
        self._disk_may_differ.set()

    def is_due(self, document: Document) -> bool:
        return document in self._due

    async def checked(self, document: Document) -> None:
        """Returns when its own bundles have been linted with its present text."""
        while document in self._due:
            await self._progress.wait()

    async def run_next(self, work: Callable[[], T]) -> T:
        """In the thread that lints, before anything else."""
        if self._due:
            self._restart()
        return await self._in_thread(work)

    def stop(self) -> None:
        self._unwanted.set()
        for task in filter(None, (self._work, self._polling)):
            if not task.done():
                task.cancel()

    def _outdated(self, is_affected: Callable[[Outcome], bool], first: Document | None = None) -> None:
        for document in self._documents:
            if document.own and is_affected(document.own):
                self._due.setdefault(document)
            if document in self._due or (document.wide and is_affected(document.wide)):
                self._due_wide.setdefault(document)
        if first:
            for queue in (self._due, self._due_wide):
                queue.pop(first, None)
                queue[first] = None
        self._restart()

    def _restart(self) -> None:
        self._unwanted.set()
        if self._work:
            self._work.cancel()
        for queue in (self._due, self._due_wide):
            for closed in queue.keys() - set(self._documents):
                del queue[closed]
        self._announce()
        self._work = asyncio.create_task(self._work_off())
        self._polling = self._polling or asyncio.create_task(self._poll())

    def _announce(self) -> None:
        self._progress.set()
        self._progress = asyncio.Event()

    async def _work_off(self) -> None:
        """Every change cancels it, so whatever it gets is of the present texts."""
        await asyncio.sleep(_BURST_SECONDS)
        self._unwanted = unwanted = Event()
        while self._due:
            document = next(reversed(self._due))
            if not await self._check_whole(document, unwanted.is_set):
                await self._check_own(document, unwanted.is_set)
            del self._due[document]
            self._announce()
            self._publish(document, True)
        await asyncio.sleep(_PAUSE_SECONDS)
        while self._due_wide:
            document = next(reversed(self._due_wide))
            if document.own and not document.own.is_failure:
                document.accept_wide(await check_apart(self._documents.request_for(document), self._session.options))
                self._publish(document, False)
            del self._due_wide[document]
        await asyncio.sleep(_IDLE_SECONDS)
        self._thread.submit(gc.collect)

    async def _check_whole(self, document: Document, is_unwanted: Callable[[], bool]) -> bool:
        if document.is_in_large_project:
            return False
        request = self._documents.request_for(document)
        if outcome := await self._in_thread(partial(self._session.check_if_small, request, is_unwanted)):
            document.accept_whole(outcome)
            self._due_wide.pop(document, None)
        return outcome is not None

    async def _check_own(self, document: Document, is_unwanted: Callable[[], bool]) -> None:
        request = self._documents.request_for(document)
        earlier = document.own.texts.get(real(document.path)) if document.own else None
        if document.is_slow and not document.is_checked and earlier is not None:
            preview = await self._in_thread(partial(self._session.preview, request, earlier, is_unwanted))
            if preview:
                document.accept_preview(preview)
                self._publish(document, True)
                await asyncio.sleep(_TYPING_SECONDS)
        start = time.monotonic()
        outcome = await self._in_thread(partial(self._session.check_own, request, is_unwanted))
        document.is_slow = time.monotonic() - start > _SLOW_SECONDS
        document.accept_own(outcome)
        document.is_in_large_project = not outcome.is_failure

    async def _in_thread(self, work: Callable[[], T]) -> T:
        """What it leaves behind is cleared away once its result has been sent."""
        result = await asyncio.get_running_loop().run_in_executor(self._thread, work)
        asyncio.get_running_loop().call_soon(self._thread.submit, self._housekeeper.after_lint)
        return result

    async def _poll(self) -> None:
        """Many editors do not report changes on disk, and none reports all."""
        pause = _POLL_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):  # Unlike `wait_for`, it never swallows a cancellation.
                    await self._disk_may_differ.wait()
            self._disk_may_differ.clear()
            outcomes = [each.own for each in self._documents if each not in self._due]
            outcomes += (each.wide for each in self._documents if each not in self._due_wide)
            stale, seconds = await asyncio.to_thread(_stale, [outcome.stamps for outcome in outcomes if outcome])
            pause = max(_POLL_SECONDS, seconds / _POLL_SHARE)
            if stale:
                self._outdated(partial(_has_one_of, stale))


def _has_one_of(records: list[Stamps], outcome: Outcome) -> bool:
    return any(outcome.stamps is each for each in records)


def _stale(records: Iterable[Stamps]) -> tuple[list[Stamps], float]:
    """Those that the disk no longer agrees with, and how much processor time it took to tell."""
    start, present = time.thread_time(), cache(stamp_of)
    stale = [stamps for stamps in records if any(present(name) != stamp for name, stamp in stamps.items())]
    return stale, time.thread_time() - start
