"""The commands that start the watcher in a node and question it. Neither needs a file there."""

import re
from collections.abc import Iterable
from pathlib import Path

from hookcheck.run.in_node import watch

_PYTHON = ("python3", "-ISB", "-c")
# Each after what it imports.
_MODULES = ("log", "inotify", "bait", "netlink", "filter_calls", "xtables", "dbus", "systemd", "files", "main")
_LOAD = """
import sys
sys.modules["watch"] = type(sys)("watch")
for name, source in {sources!r}:
    module = sys.modules["watch." + name] = type(sys)("watch." + name)
    module.__package__ = "watch"
    exec(compile(source, name + ".py", "exec"), vars(module))
module.main({address!r}, {trees!r})
"""
_ASK = """
import _socket, sys, time
_, address, question, attempts = sys.argv
watcher = _socket.socket(_socket.AF_UNIX)
for _ in range(int(attempts)):
    if not watcher.connect_ex("\\0" + address):
        break
    time.sleep(0.01)
watcher.send(question.encode())
sys.stdout.buffer.writelines(iter(lambda: watcher.recv(65536), b""))
"""

# Under this name `pkill -f python` misses it, and the @ makes systemd spare it until the end of a shutdown.
START = (*_PYTHON, "import os, sys; os.execv(sys.executable, ['@hookcheck-watch', '-ISB', '-'])")


def source(address: str, globs: Iterable[str]) -> bytes:
    """The standard input of `START`. `globs` are paths to watch even where the watcher would not look."""
    directory = Path(watch.__file__).parent
    sources = [(name, (directory / f"{name}.py").read_text(encoding="utf-8")) for name in _MODULES]
    trees = [tree for glob in globs if (tree := re.sub(r"/[^/]*[*?[].*", "", glob).rstrip("/")).startswith("/")]
    return _LOAD.format(sources=sources, address=address, trees=trees).encode()


def ask(address: str, question: str, attempts: int = 1) -> tuple[str, ...]:
    return (*_PYTHON, _ASK, address, question, str(attempts))


def is_question(argv: Iterable[str]) -> bool:
    """Whether `ask` made this command."""
    return _ASK in argv
