"""Runs a wide lint in a process of its own, which can be ended at any time and takes its memory with it."""

import asyncio
import gc
import os
import pickle
import sys
import threading
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import Any, BinaryIO

from hookcheck.lint.session import Outcome, Request, Session, SessionOptions
from hookcheck.model.source import Text

_NICENESS = 10


async def check_apart(request: Request, options: SessionOptions) -> Outcome:
    # Without -P, a module in the working directory, which is the project's, could be imported.
    command = sys.executable, "-P", "-X", "utf8", "-m", __name__
    try:
        process = Popen(command, stdin=PIPE, stdout=PIPE)
    except OSError as error:
        return _failure(f"could not be started: {error}")
    try:
        # The thread also reaps the process, so it must run even if this is cancelled.
        exchange = asyncio.get_running_loop().run_in_executor(None, _ask, process, pickle.dumps((request, options)))
        answer = await asyncio.shield(exchange)
    finally:
        process.kill()
    if process.returncode or not answer:
        return Outcome(
            errors=(f"The lint of the bundles that use it ended with the status {process.returncode}.",),
            is_failure=True,
        )
    outcome: Outcome = pickle.loads(answer)
    return outcome


def _failure(what: str) -> Outcome:
    return Outcome(errors=(f"The lint of the bundles that use it {what}.",), is_failure=True)


def _ask(process: Popen[bytes], question: bytes) -> bytes:
    """Its input stays open to the end, as it takes a closed one for the server's end."""
    assert process.stdin is not None
    assert process.stdout is not None
    with suppress(OSError), process:
        process.stdin.write(question)
        process.stdin.flush()
        answer = process.stdout.read()
        process.wait()
        return answer
    return b""


def private_output() -> BinaryIO:
    """Standard output. From now on, whatever else is printed, as by a plugin, goes to standard error."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """A text would bring the whole file that it was cut from."""
        return (str, ("".join(value),)) if isinstance(value, Text) else NotImplemented


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    output = private_output()
    request, options = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)
    gc.set_threshold(500_000, 100)
    _Pickler(output).dump(Session(options).check(request))
    output.flush()
    sys.stdout.flush()
    os._exit(0)  # Freeing it all first would only take time.


if __name__ == "__main__":
    _main()
