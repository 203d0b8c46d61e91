"""The third-party repositories that are measured. Tools write caches, so each benchmark gets a copy."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.settings import Settings
from benchmarks.timing import BenchmarkError, require


@dataclass(frozen=True, slots=True)
class Checkout:
    repository: str
    commit: str

    def __str__(self) -> str:
        return f"{self.repository} at `{self.commit[:7]}`"

    def copy(self, settings: Settings) -> Path:
        name = self.repository.replace("/", "+")
        remedy = f"Clone https://github.com/{self.repository} as {name} and check out {self.commit}."
        if settings.checkouts is None:
            raise BenchmarkError(f"{remedy} Give the directory that holds it as --checkouts.")
        source = settings.checkouts / name
        require((source / ".git").exists(), f"{source} is not a checkout. {remedy}")
        head = _git(source, "rev-parse", "HEAD")
        require(head == self.commit, f"{source} is at {head}. Check out {self.commit}.")
        changes = _git(source, "status", "--porcelain")
        require(not changes, f"{source} differs from its commit:", changes)
        return shutil.copytree(source, settings.scratch / name, symlinks=True)


KUBESPRAY = Checkout("kubernetes-sigs/kubespray", "46dbdd3994b32640bcd806b0097f50e8fdf1d514")
MOSK_MODULES = Checkout("Mirantis/mosk-host-os-modules", "9bef9ee68c2d5e73d8c3b82d50351479cccb3451")


def _git(root: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "--no-optional-locks", *arguments], cwd=root, capture_output=True, text=True)
    require(done.returncode == 0, f"git cannot read {root}:", done.stderr)
    return done.stdout.strip()
