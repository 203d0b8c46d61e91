"""A program that judges configuration files."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Validator:
    """A command that `healthy` runs as root in a node, if apply wrote one of `paths`. It must only read."""

    name: str
    paths: tuple[str, ...]  # Absolute globs, in which `*` does not match `/`.
    argv: tuple[str, ...]  # With `{path}` in it, it is run for each file. Otherwise it is run once.
    remedy: str = ""
    faults: str = ""  # A regular expression. If given, its matches in the output are the faults, whatever the status.
    inconclusive: str = ""  # A regular expression. Output that matches tells of something that a test node lacks.
