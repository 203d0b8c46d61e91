"""The `hookcheck` command."""

import atexit
import gc
from collections.abc import Sequence


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. Most of what it makes, from the imports on, lives until its end.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    from hookcheck.cli.commands import dispatch

    return dispatch(argv)
