"""Puts an object through the checks for its kind."""

from collections.abc import Iterator, Mapping, Sequence

from hookcheck.kubernetes import custom, names
from hookcheck.kubernetes.catalogue import catalogue
from hookcheck.kubernetes.combinations import combination_faults
from hookcheck.kubernetes.definitions import definition_faults
from hookcheck.kubernetes.fields import field_faults
from hookcheck.kubernetes.objects import Fault, Object, dig, known_text, required
from hookcheck.kubernetes.schemas import ObjectShape, built_in, metadata_only
from hookcheck.kubernetes.workloads import workload_faults
from hookcheck.model.errors import nearest
from hookcheck.model.holes import is_known


def is_built_in(api_version: str) -> bool:
    return catalogue().owns(api_version)


def identity_faults(document: Object, *, partial: bool) -> Iterator[Fault]:
    if partial or not all(is_known(str(key)) for key in document):
        return
    for key in ("apiVersion", "kind"):
        if document.get(key) in (None, ""):
            if stray := nearest(key, map(str, document.keys() - {key})):
                yield Fault(
                    (stray,), f"`{stray}` is not a known field", f"Did you mean `{key}`?", at_key=True, meant=key
                )
            else:
                yield required((), key)
        elif not isinstance(document[key], str):
            yield Fault((key,), f"`{key}` must be a string")
    metadata = document.get("metadata") or {}
    is_request = str(document.get("kind")).endswith("Review")
    if isinstance(metadata, Mapping) and not is_request and not {"name", "generateName"} & metadata.keys():
        yield required(("metadata",), "name") if "metadata" in document else required((), "metadata")


def built_in_faults(document: Object, minor: int | None, *, partial: bool) -> Iterator[Fault]:
    api_version, kind = document["apiVersion"], document["kind"]
    if fault := catalogue().availability(api_version, kind, catalogue().newest if minor is None else minor):
        yield fault
    elif definition := catalogue().definition_of(api_version, kind):
        yield from _shaped(document, built_in(definition), partial)
        yield from workload_faults(document, partial=partial)
        yield from definition_faults(document, partial=partial)
    else:
        yield from _unchecked(document, f"`{api_version}` is older than the definitions that hookcheck has")


def custom_faults(document: Object, served: Sequence[custom.Definition], *, partial: bool) -> Iterator[Fault]:
    group, _, version = document["apiVersion"].rpartition("/")
    versions = sorted({name for each in served for name in each.schemas})
    if version in versions:
        try:
            shapes = [each.shape(version) for each in served if version in each.schemas]
        except ValueError:
            yield from _unchecked(document, "the schema in its CustomResourceDefinition cannot be used")
        else:
            # A tree may hold several releases of one definition.
            yield from min((list(_shaped(document, shape, partial)) for shape in shapes), key=len)
    elif versions and all(known_text(name) and "{{" not in name for name in versions):
        message = f"its CustomResourceDefinition does not serve `{version}`"
        yield Fault(("apiVersion",), message, f"Use a version that it serves: {', '.join(versions)}.")
    else:
        yield from _unchecked(document, f"the project has no CustomResourceDefinition for it in `{group}`")


def _unchecked(document: Object, reason: str) -> Iterator[Fault]:
    yield Fault(("kind",), f"only its metadata was checked, as {reason}", rule="unknown-custom-resource")
    yield from _shaped(document, metadata_only(), partial=True, spells_name=False)


def _shaped(document: Object, shape: ObjectShape, partial: bool, *, spells_name: bool = True) -> Iterator[Fault]:
    yield from shape.faults(document, partial=partial)
    if spells_name:  # An aggregated API server has rules of its own.
        yield from names.name_of(document["kind"]).faults(("metadata", "name"), dig(document, "metadata", "name"))
    for trail, type_name, value in shape.parts(document):
        yield from field_faults(trail, type_name, value)
        if not partial:
            yield from combination_faults(trail, type_name, value)
