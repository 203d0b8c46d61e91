"""Listens to every source, and answers `NUMBER` on its socket with the log from that line on. `stop` ends it."""

from __future__ import annotations

import select
import signal
import socket
import sys
from pathlib import Path
from typing import Protocol

from . import bait, netlink
from .files import DECOY, FileWatch
from .filter_calls import FilterCalls
from .log import Log
from .systemd import Endings, Requests
from .xtables import Xtables

STRAY_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)


class Source(Protocol):
    def fileno(self) -> int: ...

    def read(self) -> None: ...


def main(address: str, also: list[str]) -> None:
    _keep_out_of_the_way()
    is_throwaway = Path(DECOY).is_file()
    if is_throwaway:
        bait.lay()
    log = Log()
    requests, endings = Requests(log, is_throwaway), Endings(log)
    try:
        # A request comes before its consequences.
        sources: list[Source] = [FilterCalls(log)] if is_throwaway else []
        files = FileWatch(log, also)
        sources += [Xtables(log), requests, endings, *netlink.listen(log), files]
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(f"\0{address}")
            server.listen()
            while _follow(sources, server):
                with server.accept()[0] as client:
                    question = client.recv(32)
                    if question == b"stop":
                        break
                    # The answer lets the next step begin, so everything must be ready for that step first.
                    requests.renew()
                    endings.renew()
                    for source in sources:
                        source.read()
                    files.add_missed_drafts()
                    if question.isdigit():
                        client.sendall("".join([*log.since(int(question)), "end\n"]).encode())
    finally:
        requests.close()


def _keep_out_of_the_way() -> None:
    Path("/proc/self/comm").write_bytes(b"hookcheck-watch")
    for stray in STRAY_SIGNALS:
        signal.signal(stray, signal.SIG_IGN)


def _follow(sources: list[Source], server: socket.socket) -> bool:
    """Until there is a question. False if nobody reads the output any more."""
    while True:
        poll = select.poll()
        poll.register(sys.stdout, 0)
        for fd in (server.fileno(), *(source.fileno() for source in sources)):
            if fd >= 0:
                poll.register(fd, select.POLLIN)
        ready = dict(poll.poll())
        for source in sources:
            if source.fileno() in ready:
                source.read()
        if sys.stdout.fileno() in ready or server.fileno() in ready:
            return sys.stdout.fileno() not in ready
