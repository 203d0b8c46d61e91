"""What the command line chooses. A pull request can edit the configuration, so what reaches beyond a node is here."""

from dataclasses import dataclass, field
from pathlib import Path

from hookcheck.drivers.options import read_options
from hookcheck.lint.options import LintOptions
from hookcheck.model.errors import UsageError
from hookcheck.model.node import Driver, Progress, options_of


@dataclass(frozen=True, slots=True)
class RunOptions:
    driver: str
    step_seconds: float
    progress: Progress
    allow_network: bool = False
    allow_reboot: bool = field(default=False, kw_only=True)  # Of a real machine.
    rootfs: Path | None = None
    address: str | None = None
    keep_failed: bool = False
    keep_cluster: bool = False
    allow_privileged: bool = False
    images: tuple[str, ...] = ()  # To be loaded into the cluster.
    lint: LintOptions = field(default_factory=LintOptions)
    rule_directories: tuple[Path, ...] = ()
    driver_options: tuple[str, ...] = field(default=(), repr=False)  # Each is NAME=VALUE.
    cluster: str | None = None  # The name of a cluster source.
    checks: tuple[str, ...] = ()  # Those that are asked for. Empty: as the configuration says.
    upgrade_from: str | None = None  # A git revision.

    def refuse_unfit(self, driver: Driver) -> None:
        """Raises `UsageError` if an option is wrong, or would have no effect with such a driver."""
        throwaway = driver.throwaway
        read_options(driver, self.driver_options)
        if not 0 < self.step_seconds < float("inf"):
            raise UsageError("--hookcheck-timeout must be a number of seconds above 0")
        if throwaway and self.address is not None:
            raise UsageError(f"the {self.driver} driver does not use --hookcheck-ssh", "Add --hookcheck-driver=ssh.")
        names_its_machine = any(option.required for option in options_of(driver))
        if not throwaway and not self.address and not names_its_machine:
            raise UsageError(
                f"the {self.driver} driver has no default host", "Name a test machine with --hookcheck-ssh HOST."
            )
        if self.keep_failed and not throwaway:
            raise UsageError("a real machine is never removed", "Leave out --hookcheck-keep.")
        if self.rootfs and not throwaway:
            raise UsageError("a real machine has its own operating system", "Leave out --hookcheck-rootfs.")
        if self.rootfs and not self.rootfs.is_file():
            raise UsageError(f"there is no file {self.rootfs}", "--hookcheck-rootfs takes a tar archive.")
