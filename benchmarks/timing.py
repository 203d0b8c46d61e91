"""Times whole processes, taking turns so that a drift in the machine's speed falls on all of them."""

import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


class BenchmarkError(Exception):
    """Something is missing, or a timed command did not do its job."""


@dataclass(frozen=True, slots=True)
class Sample:
    seconds: float
    megabytes: float | None = None
    """The peak resident memory of the largest process."""
    output: str = ""
    errors: str = ""


@dataclass(frozen=True, slots=True)
class Timing:
    name: str
    samples: Sequence[Sample]

    @property
    def seconds(self) -> float:
        return statistics.median(sample.seconds for sample in self.samples)

    @property
    def megabytes(self) -> float | None:
        return max((sample.megabytes for sample in self.samples if sample.megabytes is not None), default=None)


@dataclass(frozen=True, slots=True)
class Contender:
    name: str
    run: Callable[[], Sample]
    """Does the work once, and raises BenchmarkError if it was not done."""
    repetitions: int


def interleaved(*contenders: Contender) -> list[Timing]:
    samples: list[list[Sample]] = [[] for _ in contenders]
    for turn in range(max(contender.repetitions for contender in contenders)):
        for contender, taken in zip(contenders, samples, strict=True):
            if turn < contender.repetitions:
                taken.append(contender.run())
                print(f"  {contender.name}: {taken[-1].seconds:.2f} s", file=sys.stderr)
    return [Timing(contender.name, taken) for contender, taken in zip(contenders, samples, strict=True)]


def timed(
    argv: Sequence[str | Path], cwd: Path, *, codes: Collection[int] = (0,), env: Mapping[str, str] | None = None
) -> Sample:
    """Run a command, which must exit with one of `codes`."""
    # A child of this process would start with this process's peak memory as its own. One of GNU time does not.
    if not (gnu_time := shutil.which("time")):
        raise BenchmarkError("GNU time is not installed. On Debian, its package is `time`.")
    command = [str(word) for word in argv]
    with tempfile.NamedTemporaryFile("r") as kibibytes:
        measured = [gnu_time, "--quiet", "--format=%M", f"--output={kibibytes.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(measured, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        require(
            done.returncode in codes, f"`{shlex.join(command)}` exited {done.returncode}", done.stdout + done.stderr
        )
        return Sample(seconds, int(kibibytes.read()) * 1024 / 1e6, done.stdout, done.stderr)


def require(condition: object, problem: str, output: str = "") -> None:
    if not condition:
        raise BenchmarkError("\n".join([problem, *output.splitlines()[-40:]]))


def tool(name: str) -> Path:
    """A program of the environment that runs the benchmarks."""
    program = Path(sys.executable).with_name(name)
    require(program.exists(), f"{program} is missing. Run scripts/setup.")
    return program
