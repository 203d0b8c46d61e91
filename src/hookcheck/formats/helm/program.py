"""Runs `helm template` in a directory of its own, within bounds, and with nothing of the user's set-up."""

import mmap
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from hookcheck.model.errors import RuntimeUnavailableError

SECONDS = 60
MEMORY_BYTES = 2**30
OUTPUT_BYTES = 32 * 2**20

_INHERITED = ("PATH", "HOME", "SYSTEMROOT")  # What it takes to start helm, or a version manager's shim for it.
_HOMES = ("HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS", "DOCKER_CONFIG", "KUBECONFIG")
_NO_DNS = "--enable-dns=false"  # Before 3.11.1, helm lets any template look up names. It then refuses this flag.
_OUT_OF_MEMORY = ("out of memory", "cannot allocate memory", "stack overflow", "pthread_create failed")
_REMEDY = "Check that `helm version` says 3.11.1 or later, or take that helm off the PATH and run `hookcheck setup`."


@dataclass(frozen=True, slots=True)
class Printed:
    output: str = ""
    error: str = ""  # Helm's complaint. Empty if it had none.
    limit: str = ""  # The one that stopped it.


@lru_cache(maxsize=16)  # A lint may load a bundle again, and environments share most of their apps.
def template(helm: Path, files: tuple[tuple[str, bytes], ...], arguments: tuple[str, ...]) -> Printed:
    """`files` are all that the working directory holds. Raises `RuntimeUnavailableError` if helm does not work."""
    with TemporaryDirectory(prefix="hookcheck-helm-") as scratch:
        top = Path(scratch).resolve()
        try:
            for name, content in files:
                (path := top / "work" / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            code, limit = _run([str(helm), "template", _NO_DNS, *arguments], top)
        except OSError as error:
            raise RuntimeUnavailableError(f"{helm} could not be run: {error.strerror}.", _REMEDY) from None
        if limit:
            return Printed(limit=limit)
        output, errors = (_text(top / name).replace(f"{top / 'work'}{os.sep}", "") for name in ("stdout", "stderr"))
    if not code:
        return Printed(output)
    if code != 1 and any(sign in errors for sign in _OUT_OF_MEMORY):
        return Printed(limit=_memory())
    complaint = f"\n{errors}".partition("\nError: ")[2] or f"\n{errors}".partition("\npanic: ")[2].partition("\n")[0]
    if not complaint or complaint.startswith(("unknown flag", "unknown command")):
        said = errors.strip().partition("\n")[0][:200]
        raise RuntimeUnavailableError(f"{helm} gave no usable result (exit code {code}): {said}", _REMEDY)
    return Printed(output, complaint)


def _run(argv: list[str], top: Path) -> tuple[int, str]:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {name: str(top / "none" / name) for name in _HOMES}
    environment |= {"HELM_NO_PLUGINS": "1", "GOMAXPROCS": "2", "GOMEMLIMIT": str(MEMORY_BYTES // 2)}
    deadline = time.monotonic() + SECONDS
    with (top / "stdout").open("wb") as stdout, (top / "stderr").open("wb") as stderr:
        process = subprocess.Popen(
            argv, cwd=top / "work", env=environment, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )
        try:
            _limit_memory(process.pid)
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.02)
                if sum(os.fstat(stream.fileno()).st_size for stream in (stdout, stderr)) > OUTPUT_BYTES:
                    return 0, f"{OUTPUT_BYTES // 2**20} MiB of output"
                if process.returncode is not None:
                    return process.returncode, ""
                if _resident_bytes(process.pid) > MEMORY_BYTES:
                    return 0, _memory()
                if time.monotonic() > deadline:
                    return 0, f"{SECONDS} seconds"
        finally:
            process.kill()
            process.wait()


def _limit_memory(pid: int) -> None:
    """Go reserves far more addresses than it uses, so the limit is on data. Only Linux counts all of that."""
    if sys.platform == "linux":
        import resource

        with suppress(ProcessLookupError, PermissionError):  # It has ended, or has a lower limit already.
            resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def _resident_bytes(pid: int) -> int:
    """The limit on data misses a single large allocation. Gives 0 where there is no `/proc`."""
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * mmap.PAGESIZE
    return 0


def _memory() -> str:
    return f"{MEMORY_BYTES // 2**20:,} MiB of memory"


def _text(path: Path) -> str:
    return path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
