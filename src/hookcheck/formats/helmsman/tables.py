"""The `[[bundle]]` table with which `hookcheck init` writes an environment down."""

from hookcheck.formats.helmsman.choice import used_variables
from hookcheck.formats.helmsman.invocation import HelmsmanCommand, Origin
from hookcheck.model.bundle import Bundle
from hookcheck.model.holes import is_known
from hookcheck.model.traits import BundleTable
from hookcheck.project import Project


def table_of(bundle: Bundle, command: HelmsmanCommand, project: Project) -> BundleTable | None:
    """None where the path says it all, or where a table cannot say what the command line does."""
    flags = [word for name, value in command.flags if name != "f" for word in _spelt(name, value)]
    keys: dict[str, object] = {
        "name": bundle.variant.name if bundle.variant.has_siblings else "",
        "files": [project.display(path) for path in command.files if path != command.home],
        "flags": flags,
        "directory": "" if command.directory == project.cwd else project.display(command.directory),
        # The others are read from the command line again, so no value is copied that need not be.
        "variables": dict(sorted(used_variables(command, project.files))) if bundle.variant.has_siblings else {},
    }
    keys = {key: value for key, value in keys.items() if value}
    if not keys or command.origin is Origin.UNUSED or not is_known(command.namespace_override):
        return None
    is_guess = command.origin in (Origin.GUESSED, Origin.ALONE) or command.lacks_files
    return BundleTable({"path": project.display(command.home), "format": bundle.format, **keys}, is_guess)


def _spelt(name: str, value: str) -> list[str]:
    flag = f"-{name}" if len(name) == 1 else f"--{name}"
    return [flag] if value == "true" else [flag, value] if name == "e" else [f"{flag}={value}"]
