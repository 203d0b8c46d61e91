"""What the loader has read, for the rules. A bundle of which too little can be read has no details."""

from dataclasses import dataclass

from hookcheck.formats.day2.inventory import ModuleIndex
from hookcheck.model.bundle import Hook
from hookcheck.syntax.data import Map


@dataclass(frozen=True, slots=True)
class ModuleDetails:
    hook: Hook  # The playbook as the platform runs it, without the files that are only named on the command line.
    schema: Map | None  # As it is written. None if there is no valid one, or if it is a mere `true` or `false`.


@dataclass(frozen=True, slots=True)
class Use:
    """An entry of a `HostOSConfiguration` that names a module and a valid version."""

    name: str
    version: str
    config: Map


@dataclass(frozen=True, slots=True)
class ObjectsDetails:
    uses: tuple[Use, ...]
    inventory: ModuleIndex
