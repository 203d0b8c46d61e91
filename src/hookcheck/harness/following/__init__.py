"""Follows the commands of a script that runs under sh, dash or bash.

The shell opens a copy that has a call after each command. The copy's first act is to put the script itself back at
that path, so `$0`, line numbers, and a script that reads or installs its own file are as they would be without it.
"""

import hashlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from hookcheck.harness.following.log import commands_in
from hookcheck.harness.following.marks import FUNCTION, Mark, UnfollowableError, marks_in, with_calls
from hookcheck.harness.stops import PAUSE, PAUSES
from hookcheck.harness.trace import StepRun
from hookcheck.harness.volatile import WORKSPACE
from hookcheck.model.node import Node
from hookcheck.model.source import Text

_HOME = f"{WORKSPACE}/following"
_SECONDS = 30
_LOG_BYTES = 4 * 2**20
_SHELL = re.compile(r"(?:^|[/ ])(?:ba|da)?sh(?: |$)")
_SWAP = f"""
script=$1 digest=$2; shift 2
mkdir -p {_HOME} && cat >{_HOME}/copy && : >{_HOME}/log || exit
[ "$(sha256sum <"$script")" = "$digest  -" ] && "$@" -n {_HOME}/copy || exit
mv -f "$script" {_HOME}/script && mv -f {_HOME}/copy "$script"
"""
_COLLECT = f'[ ! -e {_HOME}/script ] || mv -f {_HOME}/script "$1"; head -c {_LOG_BYTES} {_HOME}/log'
# It sets no variable, as `set -a` would export that.
_DEFINITION = (
    f'{FUNCTION}() {{ command printf "%s %s\\n" "$1" "$2" >>{_HOME}/log; '
    f'if [ "$3" = 1 ] && [ -e {PAUSES}/on ] && [ ! -e "{PAUSES}/off-$1" ]; then {PAUSE} "$$" "$1"; fi; return "$2"; }}'
)


class Following:
    """Make it just before the script at `path` in the node is run, and call `finish` afterwards."""

    def __init__(self, node: Node, interpreter: Sequence[str], path: str, text: Text) -> None:
        self._node, self._path, self._text = node, path, text
        self._marks: list[Mark] = []
        self._obstacle = ""
        try:
            self._begin(interpreter)
        except UnfollowableError as error:
            self._obstacle = str(error)

    def finish(self, run: StepRun) -> StepRun:
        if self._obstacle:
            return replace(run, unfollowed=self._obstacle)
        log = self._node.run(["sh", "-c", _COLLECT, "sh", self._path], timeout=_SECONDS).stdout
        whole_lines = log.decode(errors="replace").rpartition("\n")[0]
        return replace(run, commands=commands_in(whole_lines, self._text, self._marks))

    def _begin(self, interpreter: Sequence[str]) -> None:
        if not _SHELL.search(" ".join(interpreter)):
            raise UnfollowableError("it does not run under sh, dash or bash")
        self._marks = marks_in(self._text)
        prelude = f"{{ {_DEFINITION}; /bin/mv -f {_HOME}/script {shlex.quote(self._path)}; }} 2>/dev/null; "
        copy = (prelude + with_calls(self._text, self._marks)).encode(errors="replace")
        digest = hashlib.sha256(self._text.encode(errors="replace")).hexdigest()
        argv = ["sh", "-c", _SWAP, "sh", self._path, digest, *interpreter]
        if self._node.run(argv, stdin=copy, timeout=_SECONDS).code:
            raise UnfollowableError("it is not plain UTF-8, or its shell cannot parse it without running it")
