"""What was seen while a DSF was read, for its rules."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hookcheck.formats.helmsman.fields import Field
from hookcheck.formats.helmsman.hooks import AppHooks
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.state import DesiredState
from hookcheck.formats.helmsman.substitution import SubstitutionLog
from hookcheck.formats.helmsman.values import PathLookup


@dataclass(slots=True)
class DsfReading:
    """One for each case, as variables decide what the files say. If a file does not parse, it ends there."""

    invocation: HelmsmanCommand
    state: DesiredState = field(default_factory=DesiredState)
    substitutions: SubstitutionLog = field(default_factory=SubstitutionLog)
    lookups: list[tuple[Field, PathLookup]] = field(default_factory=list)
    commands: list[Field] = field(default_factory=list)  # The hooks that are run, rather than applied.
    apps: Sequence[AppHooks] = ()
    is_whole: bool = False  # The state is all that Helmsman gets: no file to be merged with it is missing.
