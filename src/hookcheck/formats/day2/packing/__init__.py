"""Packs a module for `hookcheck pack`."""

from functools import partial

from hookcheck.formats.day2.metadata import METADATA, read_metadata
from hookcheck.formats.day2.packing.contents import Contents
from hookcheck.formats.day2.packing.tarball import tarball
from hookcheck.model.bundle import Bundle
from hookcheck.model.package import PackedBundle, PackRequest, UnpackableError
from hookcheck.project import Project
from hookcheck.syntax.quoting import yaml_string


def pack(bundle: Bundle, project: Project, request: PackRequest) -> PackedBundle:
    metadata = read_metadata(bundle.path, project.files)
    file_name = f"{metadata.name}-{metadata.version}.tgz"
    if not metadata.version or not file_name.isprintable() or {*file_name} & {*"/\\"}:
        cause = f"The `name` and `version` in {project.display(bundle.path / METADATA)} make no file name: {file_name}"
        raise UnpackableError(cause, "Give both, without a slash.")
    contents = Contents(bundle.path, project, request)
    entry = partial(_index_entry, metadata.name, metadata.version, file_name)
    return PackedBundle(file_name, tarball(contents.members), tuple(contents.left_out), entry)


def _index_entry(name: str, version: str, file_name: str, checksum: str, url: str | None) -> str:
    """An item of `spec.modules`. Mirantis' own indexes have no `url`, and any other list needs one."""
    lines = [
        f"- name: {yaml_string(name)}",
        f"  version: {yaml_string(version)}",
        f"  sha256sum: {yaml_string(checksum)}",
        f"  url: {yaml_string(url)}" if url else f"  # A custom module also needs the `url` of {file_name}.",
    ]
    return "\n".join(["# For spec.modules of a HostOSConfigurationModules object:", *lines])
