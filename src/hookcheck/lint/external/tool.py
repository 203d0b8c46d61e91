"""Finds and starts another linter. They are only ever subprocesses: all are under the GPL."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from hookcheck.model.errors import LinterError
from hookcheck.model.finding import Problem
from hookcheck.model.rule import Page, Rule

TIMEOUT = 900  # Seconds, for one batch of files.
_BATCH_FILES = 200
_BATCH_CHARACTERS = 24_000  # Windows, the tightest, allows a command line 32,767.
_QUOTED_LINES = 8


@dataclass(slots=True)
class Harvest:
    """What one linter has said so far."""

    problems: list[Problem] = field(default_factory=list)
    rules: dict[str, Rule] = field(default_factory=dict)
    checked: int = 0  # How many files its configuration let through.

    def add(self, problem: Problem, page: Page) -> None:
        self.problems.append(problem)
        self.rules.setdefault(problem.rule, Rule(problem.rule, lambda: page))


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    program: Path

    @classmethod
    def find(cls, name: str) -> Self:
        """Prefers the one beside hookcheck, whose environment need not be activated."""
        places = (str(Path(sys.executable).parent), sysconfig.get_path("scripts"), *os.get_exec_path())
        if program := shutil.which(name, path=os.pathsep.join(places)):
            return cls(name, Path(program).absolute())
        from hookcheck.drivers.host_packages import install_advice

        advice = install_advice([name]) if name == "shellcheck" else f"Run: {sys.executable} -m pip install {name}"
        raise LinterError(
            f"{name} is not installed: it is neither beside {sys.executable} nor on PATH.",
            f"Leave it out of --with, or install it. {advice}",
        )

    def call(
        self, arguments: Sequence[str], directory: Path, variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        environment = {**os.environ, "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8:surrogateescape", **(variables or {})}
        # ansible-lint needs the ansible-playbook that was installed with it.
        environment["PATH"] = os.pathsep.join((str(self.program.parent), *os.get_exec_path()))
        try:
            process = subprocess.Popen(
                [self.program, *arguments],
                cwd=directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="surrogateescape",
                start_new_session=True,
            )
        except OSError as error:
            cause = f"{self.program} could not be started: {error.strerror}."
            raise LinterError(cause, f"Install {self.name} again.") from None
        with process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT)
            except subprocess.TimeoutExpired:
                cause = f"{self.name} did not finish within {TIMEOUT} seconds."
                raise LinterError(cause, "Lint fewer paths, or exclude the slow ones in its configuration.") from None
            finally:
                if process.returncode is None:
                    _end(process)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def failure(self, code: int, output: str, configuration: Path | None) -> LinterError:
        said = [f"  {line}" for line in output.splitlines() if line.strip()][-_QUOTED_LINES:]
        cause = "\n".join([f"{self.name} gave no usable result (exit code {code}){':' if said else '.'}", *said])
        mend = f"Mend what it names, or its configuration{f' in {configuration}' if configuration else ''}."
        return LinterError(cause, f"{mend} If `{self.program} --version` fails too, install it again.")


def _end(process: subprocess.Popen[str]) -> None:
    """Ends its children too."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def batches(names: Iterable[str]) -> Iterator[list[str]]:
    """As many names at a time as fit on any command line."""
    batch: list[str] = []
    length = 0
    for name in names:
        if batch and (len(batch) == _BATCH_FILES or length + len(name) > _BATCH_CHARACTERS):
            yield batch
            batch, length = [], 0
        batch.append(name)
        length += len(name) + 3  # A space, and perhaps quotes.
    if batch:
        yield batch


def nearest_file(start: Path, names: Sequence[str], stop: Path | None = None) -> tuple[Path, Path] | None:
    """The first directory from `start` up to `stop` that has one of the files, and that file."""
    for directory in (start, *start.parents):
        if found := next((directory / name for name in names if (directory / name).is_file()), None):
            return directory, found
        if directory == stop:
            break
    return None


def argument(path: Path, directory: Path) -> str:
    """Relative where it can be, since the linters match their ignore patterns against what they are given."""
    return (path.relative_to(directory) if path.is_relative_to(directory) else path).as_posix()
