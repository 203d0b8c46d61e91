"""Proves that an engine can start a container as kind starts a node: privileged, on a network of its own."""

import io
import re
import tarfile
from pathlib import Path

from hookcheck.drivers.kind import keeper
from hookcheck.drivers.kind.engine import Engine
from hookcheck.drivers.kind.sharing import new_home
from hookcheck.drivers.process import execute, find_program, last_lines, system_env
from hookcheck.model.errors import RuntimeUnavailableError


def try_engine(gate: Path, program: str) -> None:
    """The caller has locked `gate`. It needs no download, and leaves nothing behind."""
    home = new_home(gate)
    try:
        _run_true(keeper.start(home, program)[0])
    finally:
        home.dismiss()


def _run_true(engine: Engine) -> None:
    def step(purpose: str, *arguments: str, stdin: bytes = b"") -> None:
        result = engine.run(arguments, timeout=60, stdin=stdin)
        if result.code:
            detail = "It took too long." if result.timed_out else last_lines(result.stderr or result.stdout)
            raise RuntimeUnavailableError(
                f"{engine.program.capitalize()} cannot {purpose}:\n{detail}",
                "Mend that, or choose another engine with HOOKCHECK_ENGINE.",
            )

    image = f"localhost/hookcheck/trial:{engine.cluster}"
    step("import an image", "import", "-", image, stdin=_root_with_true())
    try:
        step("create a network", "network", "create", engine.cluster)
        # With userns-remap, Docker allows a privileged container only in the host's user namespace.
        options = ("--rm", "--privileged", "--userns=host", f"--network={engine.cluster}", f"--name={engine.container}")
        step("start a privileged container", "run", *options, image, "/true")
    finally:
        engine.run(["rmi", "--force", image], timeout=60)


def _root_with_true() -> bytes:
    """An archive of this machine's `true`, and of the libraries that it loads."""
    true = find_program("true") or "/bin/true"
    loaded = execute(["sh", "-c", 'ldd "$0"', true], timeout=30, env=system_env()).stdout.decode()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as root:
        root.add(true, "true")
        for library in sorted(set(re.findall(r"(/\S+) \(0x", loaded))):
            root.add(library)
    return archive.getvalue()
