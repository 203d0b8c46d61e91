"""The `hookcheck` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from hookcheck.cli.deferred_methods import defer_dataclass_methods


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # The process is ours. Most of what it makes, from the imports on, lives until its end.
        if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
            # In another encoding, an include with an accent in its name would miss its file.
            os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
        gc.set_threshold(500_000, 100)
        atexit.register(gc.freeze)
        defer_dataclass_methods()
    from hookcheck.cli.commands import dispatch

    return dispatch(argv)
