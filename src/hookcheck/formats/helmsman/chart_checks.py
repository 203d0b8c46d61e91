"""What Helmsman learns from `helm show chart`, and demands of it, before it plans anything."""

import io
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.helm.chart import identity_faults
from hookcheck.formats.helm.recognition import METADATA
from hookcheck.formats.helmsman.constraints import Constraint, Version
from hookcheck.formats.helmsman.fields import Field, as_string, invalid_dsf, is_open
from hookcheck.formats.helmsman.releases import Release
from hookcheck.formats.helmsman.state import App
from hookcheck.model import limits
from hookcheck.model.finding import Problem
from hookcheck.model.source import Span, located
from hookcheck.syntax import yaml
from hookcheck.syntax.data import Map, ParseError
from hookcheck.syntax.files import Files

_LARGE_FILE_POINTER = b"version https://git-lfs"


def chart_problems(app: App, release: Release, files: Files) -> Iterator[Problem]:
    """Helmsman looks at the chart of a disabled app too, but not at one that the command line leaves out."""
    if not release.targeted or not release.chart:
        return
    constraint = None
    if release.version not in ("", "latest") and not is_open(release.version):
        try:
            constraint = Constraint(release.version)
        except ValueError:
            message = f"Helmsman cannot read `{app.fields['version'].written}` as a version or a constraint"
            remedy = "Write a version such as `1.2.3`, or `latest`. Put a comma between comparisons: `>=1.2, <2.0`."
            yield invalid_dsf(message, app.fields["version"].span, remedy)
    chart = app.fields["chart"]
    if is_open(release.chart) or not (location := Path(release.chart)).is_absolute():
        return
    metadata = _metadata(chart, location, files)
    if not isinstance(metadata, Map):
        yield from [metadata] if metadata else ()
    elif refusal := next(identity_faults(metadata), None):
        _, fault, remedy = refusal
        yield invalid_dsf(f"helm refuses the chart `{chart.written}`: {fault}", chart.span, remedy)
    elif metadata.get("type") == "library" and release.enabled:
        message = (
            f"helm refuses the chart `{chart.written}`: its {METADATA} makes it a library, which cannot be installed"
        )
        yield invalid_dsf(message, chart.span, f"Correct its {METADATA}.")
    elif constraint and not _allows(constraint, actual := as_string(metadata, "version")):
        wanted = app.fields["version"]
        message = f"`{app.label}` asks for version `{wanted.written}`, but its chart's {METADATA} has `{actual}`"
        yield invalid_dsf(message, wanted.span, "Make them agree: Helmsman refuses a mismatch.")


def _allows(constraint: Constraint, version: str) -> bool:
    try:
        return constraint.allows(Version.parse(version))
    except ValueError:  # Its numbers are too long for Helmsman.
        return False


def _metadata(chart: Field, location: Path, files: Files) -> Map | Problem | None:
    """None if the chart is missing, which the validation of the state reports."""
    try:
        if files.is_file(location / METADATA):
            document = files.yaml(location / METADATA)
        elif files.is_dir(location) and files.children(location):  # An archive has children too, once it is read.
            message = f"the chart `{chart.written}` has no {METADATA}"
            return Problem("missing-dsf-file", message, chart.span, remedy="Add it, or name the directory that has it.")
        elif files.is_dir(location):
            return _unread(chart, "its directory is empty, as that of a submodule is until it is checked out")
        elif not files.is_file(location):
            return None
        elif files.head(location, len(_LARGE_FILE_POINTER)) == _LARGE_FILE_POINTER:
            return _unread(chart, "Git LFS has not fetched it")
        else:
            return _packaged_metadata(chart, files.head(location, limits.FILE_BYTES))
    except ParseError as error:
        return error.as_problem()
    return document if isinstance(document, Map) else Map(located("", Span(location)), 0)


def _packaged_metadata(chart: Field, archive: bytes) -> Map | Problem:
    """Unpacks only the start of the archive, which is where `helm package` puts the metadata."""
    start = b""
    try:
        start = zlib.decompressobj(wbits=31).decompress(archive, limits.FILE_BYTES)
        with tarfile.open(fileobj=io.BytesIO(start), mode="r:") as members:
            for member in members:
                is_metadata = member.name.partition("/")[2] == METADATA and member.isfile() and not member.issparse()
                if is_metadata and (stream := members.extractfile(member)):
                    documents = yaml.load_all(located(stream.read().decode(errors="replace"), chart.span))
                    if documents and isinstance(documents[0], Map):
                        return documents[0]
    except (zlib.error, tarfile.TarError, ParseError, ValueError):
        pass
    if max(len(start), len(archive)) >= limits.FILE_BYTES:
        return _unread(chart, f"its {METADATA} is not near the start of the archive")
    message = f"the chart `{chart.written}` is a file, but not an archive with a valid {METADATA}"
    return invalid_dsf(message, chart.span, "Name the chart's directory, or what `helm package` makes of it.")


def _unread(chart: Field, reason: str) -> Problem:
    message = f"the chart `{chart.written}` was not checked: {reason}"
    return Problem("not-analysed", message, chart.span, remedy="Make the whole chart available to lint.")
