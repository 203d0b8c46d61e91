"""Modules that make, replace and remove whole files."""

import posixpath
from collections.abc import Iterator

from hookcheck.effects.commands.experiment import steady
from hookcheck.effects.commands.files import destination_of, looks_like_directory
from hookcheck.effects.modules.arguments import as_text, flag, path, state, text, texts, undecided, value
from hookcheck.effects.planting import is_run_later
from hookcheck.model.effect import Change, Hazard, Resource, Verb
from hookcheck.model.grammar import Copy, ModuleCall, ModuleGrammar, Outcome, Output
from hookcheck.model.holes import Hole

_FILE_STATES = {"absent": Verb.DELETE, "file": Verb.CHANGE} | dict.fromkeys(
    ("directory", "touch", "link", "hard"), Verb.CREATE
)

# Modules that do one thing to one path, and the arguments that may hold it.
_SIMPLE = {
    "acl": (Verb.CHANGE, "path name"),
    "archive": (Verb.WRITE, "dest path"),
    "capabilities": (Verb.CHANGE, "path key"),
    "filesize": (Verb.CREATE, "path"),
    "git": (Verb.EDIT, "dest"),
    "htpasswd": (Verb.EDIT, "path dest destfile"),
    "iso_extract": (Verb.EDIT, "dest"),
    "maven_artifact": (Verb.WRITE, "dest"),
    "patch": (Verb.EDIT, "dest originalfile basedir"),
    "subversion": (Verb.EDIT, "dest"),
    "unarchive": (Verb.EDIT, "dest"),
    "xattr": (Verb.CHANGE, "path name"),
}
_KEY_MAKERS = (
    "openssh_keypair",
    "openssl_certificate",
    "openssl_csr",
    "openssl_dhparam",
    "openssl_pkcs12",
    "openssl_privatekey",
    "openssl_publickey",
    "x509_certificate",
)


def _copy(call: ModuleCall) -> Iterator[Outcome]:
    source, target, content = text(call, "src"), path(call, "dest"), value(call, "content")
    if source and not source.endswith("/") and call.name != "assemble":
        target = destination_of(source, target)
    if flag(call, "force", "thirsty", default=True) is False:
        yield Change(Verb.CREATE, Resource.FILE, target, None if content is None else steady(as_text(content)))
    else:
        yield Change(Verb.WRITE, Resource.FILE, target, None if content is None else as_text(content))
    if source and call.name == "copy" and flag(call, "remote_src"):
        yield Copy(source, target)
    elif _may_be_script_into_directory(source, target, as_text(content or "")):
        yield Copy(target, posixpath.join(target, posixpath.basename(source)))


def _may_be_script_into_directory(source: str, target: str, content: str) -> bool:
    """Only the node knows whether `dest` is a directory, so a script is looked for under both names."""
    is_script = source.endswith((".sh", ".bash")) or content.startswith("#!")
    is_open = "." not in posixpath.basename(target) and posixpath.basename(source) != posixpath.basename(target)
    return (
        bool(source and content)
        and is_script
        and is_open
        and not (is_run_later(target) or Hole.VOLATILE.within(content))
    )


def _file(call: ModuleCall) -> Iterator[Outcome]:
    target = path(call, "path", "dest", "name")
    if (wanted := state(call, "file")) is None:
        yield undecided(call)
    yield Change(_FILE_STATES.get(wanted or "", Verb.CHANGE), Resource.FILE, target)
    directory, name = posixpath.split(target)
    if wanted == "link" and text(call, "src") == "/dev/null" and directory.endswith("/systemd/system"):
        yield Change(Verb.MASK, Resource.UNIT, name)


def _download(call: ModuleCall) -> Iterator[Outcome]:
    target = path(call, "dest")
    if looks_like_directory(target):  # Only then is the address read, which often has many possible values.
        target = destination_of(text(call, "url"), target)
    yield Change(Verb.WRITE, Resource.FILE, target)


def _synchronize(call: ModuleCall) -> Iterator[Outcome]:
    if text(call, "mode") != "pull":
        source, target = text(call, "src"), path(call, "dest")
        yield Change(Verb.EDIT, Resource.FILE, target if source.endswith("/") else destination_of(source, target))


def _simple(call: ModuleCall) -> Iterator[Outcome]:
    verb, names = _SIMPLE[call.name]
    yield Change(verb, Resource.FILE, path(call, *names.split()))
    if call.name == "archive" and flag(call, "remove"):
        yield from (Change(Verb.DELETE, Resource.FILE, packed) for packed in texts(call, "path"))


def _key(call: ModuleCall) -> Iterator[Outcome]:
    if state(call) == "absent":
        yield Change(Verb.DELETE, Resource.FILE, path(call, "path"))
        return
    renews = call.name != "openssl_publickey" and (flag(call, "force") or text(call, "regenerate") == "always")
    hazard = Hazard("makes a new key or certificate") if renews else None
    yield Change(Verb.WRITE, Resource.FILE, path(call, "path"), hazard=hazard)


def _tempfile(call: ModuleCall) -> Iterator[Outcome]:
    scratch = Hole.SCRATCH.named("tempfile")
    yield Change(Verb.CREATE, Resource.FILE, scratch)
    yield Output(scratch)


GRAMMARS: dict[str, ModuleGrammar] = {
    **dict.fromkeys(("copy", "template", "assemble"), _copy),
    **dict.fromkeys(_SIMPLE, _simple),
    **dict.fromkeys(_KEY_MAKERS, _key),
    "file": _file,
    "get_url": _download,
    "synchronize": _synchronize,
    "tempfile": _tempfile,
}
