"""`hookcheck lsp` while someone types in kubespray's roles."""

import re
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE, Popen

from benchmarks.checkouts import KUBESPRAY
from benchmarks.lsp_client import Client
from benchmarks.results import Figure, Result
from benchmarks.settings import Settings
from benchmarks.timing import Sample, Timing, require, tool

_PARTS = {"tasks", "handlers", "defaults", "templates"}
_STRIDE = 12  # Of the files in order. So a role counts by how many it has, and the large ones count most.
_TYPED = "world"
_PAUSES = (0.1, 0.3, 0.1, 0.2, 0.1, 0.4)  # Seconds before opening and before each key. Some interrupt a lint.
# Each starts with `{}` empty, and gets a letter at a time.
_TASK = "- name: Greet\n  ansible.builtin.shell: echo hello >> /etc/hello{}\n\n"
_VARIABLE = "\ngreeting: hello{}\n"
_REMARK = "\n# hello{}\n"


def keystrokes(settings: Settings) -> Iterator[Result]:
    root = KUBESPRAY.copy(settings)
    sample = sample_of(root)
    opened, typed, settled, noticed = [], [], [], 0
    with Popen([tool("hookcheck"), "lsp", "--no-cache"], cwd=root, stdin=PIPE, stdout=PIPE) as server:
        assert server.stdin is not None
        assert server.stdout is not None
        client = Client(server.stdin, server.stdout)
        client.start(root)
        for path in sample:
            first, *keys, last = seconds = list(_type_in(path, client))
            opened.append(first)
            typed += keys
            settled.append(last)
            noticed += _was_noticed_at_once(path, client)
            client.close(path)
            print(f"  {path.relative_to(root)}: {' '.join(f'{each:.2f}' for each in seconds)} s", file=sys.stderr)
        megabytes = _peak_megabytes(server.pid)
        client.stop()
    with_tasks = sum(_part(path) == "tasks" for path in sample)
    require(noticed >= 0.9 * with_tasks, f"The typed fault was found at once in {noticed} of {with_tasks} task files.")
    timings = [
        Timing("Opening a file", [Sample(each) for each in opened]),
        Timing("A key, until its findings", [Sample(each, megabytes) for each in typed]),
        Timing("The last key, until those of the whole role", [Sample(each) for each in settled]),
    ]
    figures = [
        Figure("Median", statistics.median(typed), "s"),
        Figure("95th percentile", _percentile_95(typed), "s", ("at most", 0.2)),
        Figure("The same, until the whole role is linted", _percentile_95(settled), "s"),
        Figure("Peak memory of the server", megabytes, "MB", ("at most", 150)),
    ]
    yield Result(f"Findings after a keystroke, in {len(sample)} files of roles", timings, figures, [str(KUBESPRAY)])


def sample_of(root: Path) -> list[Path]:
    found = (path for path in root.glob("roles/**/*") if path.suffix in (".yml", ".j2") and not path.is_symlink())
    return sorted(path for path in found if _part(path) and "molecule" not in path.parts)[::_STRIDE]


def with_typed(path: Path, letters: str) -> str:
    """A new task goes in the middle of its file, and anything else at the end."""
    text = path.read_text()
    if _part(path) in ("defaults", "templates"):
        return text + (_VARIABLE if _part(path) == "defaults" else _REMARK).format(letters)
    starts = [task.start() for task in re.finditer(r"^- ", text, re.MULTILINE)] or [len(text)]
    place = starts[len(starts) // 2]
    return text[:place] + _TASK.format(letters) + text[place:]


def _part(path: Path) -> str | None:
    return next((name for name in path.parts[-3:-1] if name in _PARTS), None)


def _type_in(path: Path, client: Client) -> Iterator[float]:
    """The seconds until there are diagnostics: after opening it, after each key, and of the role after the last key."""
    for length, pause in enumerate(_PAUSES):
        time.sleep(pause)
        send, text = client.change if length else client.open, with_typed(path, _TYPED[:length])
        start = time.perf_counter()
        send(path, text)
        client.answer(path)
        yield time.perf_counter() - start
    # The server does not answer this from a preview.
    top = {"line": 0, "character": 0}
    place = {"textDocument": {"uri": path.as_uri()}, "range": {"start": top, "end": top}}
    client.request("textDocument/codeAction", **place, context={"diagnostics": [], "only": ["quickfix"]})
    yield time.perf_counter() - start


def _was_noticed_at_once(path: Path, client: Client) -> bool:
    """By the very answer to the last key that was timed."""
    sent = (each["params"] for each in client.received if "diagnostics" in each.get("params", ()))
    first = next(each for each in sent if (each["uri"], each.get("version")) == (path.as_uri(), client.versions[path]))
    return _part(path) == "tasks" and any(f"hello{_TYPED}" in each["message"] for each in first["diagnostics"])


def _percentile_95(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=20, method="inclusive")[-1]


def _peak_megabytes(process: int) -> float:
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) * 1024 / 1e6
