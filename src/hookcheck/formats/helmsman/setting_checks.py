"""What Helmsman demands of `settings`, `certificates`, `helmRepos` and `context`."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookcheck.formats.helmsman.fields import Field, invalid_dsf, is_open, value_of
from hookcheck.formats.helmsman.invocation import HelmsmanCommand
from hookcheck.formats.helmsman.state import DesiredState
from hookcheck.formats.helmsman.substitution import on_disk
from hookcheck.formats.helmsman.supplied import may_be_supplied
from hookcheck.kubernetes.names import LABEL_VALUE
from hookcheck.model.finding import Problem
from hookcheck.model.holes import fill
from hookcheck.syntax.files import Files, normal

_CERTIFICATES = ("caCrt", "caKey")
_EYAML_KEYS = ("eyamlPrivateKeyPath", "eyamlPublicKeyPath")
_GKMS = ("eyamlGkmsProject", "eyamlGkmsLocation", "eyamlGkmsKeyring", "eyamlGkmsCryptoKey")
_BACKENDS = ("secret", "secrets", "configmap", "configmaps", "memory", "sql")
_PATH = r"(?:/(?:[^%?]|%[0-9A-Fa-f]{2})*)?(?:\?.*)?"
_USER = r"(?:[\w.~!$&'()*+,;=:@-]|%[0-9A-Fa-f]{2})*"
_HOST = r"(?:\[[^\]/?]*\]|[^\s/?#@:\\^`{|}]*)(?::[0-9]*)?"
# What Go's `url.ParseRequestURI` accepts: a URL with a host, one without, or an absolute path.
_URL = re.compile(
    rf"(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):(?://(?:(?P<user>{_USER})@)?(?P<host>{_HOST}){_PATH}|(?!//).*)|(?=/){_PATH}",
    re.ASCII,
)


def missing_settings(state: DesiredState) -> Iterator[tuple[Problem, tuple[str, ...]]]:
    """What one setting needs of the others, with the names that are missing. Another file could supply them."""

    def needs(name: str, *others: str) -> Iterator[tuple[Problem, tuple[str, ...]]]:
        settings = [each for each in others if each not in _CERTIFICATES and not value_of(state.settings, each)]
        certificates = [each for each in others if each in _CERTIFICATES and each not in state.certificates]
        lacks = [
            f"{', '.join(f'`{each}`' for each in names)} under `{section}`"
            for section, names in (("settings", settings), ("certificates", certificates))
            if names
        ]
        remedy = f"Set what is missing, or remove `{name}`."
        if {"username", "password"} & {*settings}:
            remedy += " `bearerToken` or a `caClient` certificate can replace `username` and `password`."
        if lacks:
            problem = invalid_dsf(f"`{name}` needs {', and '.join(lacks)}", state.settings[name].key_span, remedy)
            yield problem, (*settings, *certificates)

    token = value_of(state.settings, "bearerToken")
    if value_of(state.settings, "clusterURI"):
        login = () if token or "caClient" in state.certificates else ("username", "password")
        yield from needs("clusterURI", "kubeContext", *login, "caCrt", *(() if token else ("caKey",)))
    elif token is True:
        yield from needs("bearerToken", "clusterURI")
    for name in _EYAML_KEYS:
        if (path := value_of(state.settings, name)) and not is_open(path):
            yield from needs(name, *_EYAML_KEYS)
    if value_of(state.settings, "eyamlGkms") is True:
        yield from needs("eyamlGkms", *_GKMS)


def setting_problems(state: DesiredState, invocation: HelmsmanCommand, files: Files) -> Iterator[Problem]:
    """URLs may hold credentials, so no message quotes one."""
    for name in () if invocation.has("skip-validation") else ("clusterURI", "slackWebhook", "msTeamsWebhook"):
        if (url := _judged(value_of(state.settings, name, ""))) and not _parsed(url):
            yield invalid_dsf(f"`{name}` is not a valid URL", state.settings[name].span, "Start it with `https://`.")
    if (backend := value_of(state.settings, "storageBackend")) and not is_open(backend) and backend not in _BACKENDS:
        entry = state.settings["storageBackend"]
        yield invalid_dsf(f"helm has no storage backend `{entry.written}`", entry.span, "Use `secret` or `configmap`.")
    if (context := state.sections.get("context")) and any(LABEL_VALUE.faults((), context.value)):
        message = f"the context `{context.written}` cannot be the value of a label, so Helmsman fails to mark a release"
        yield invalid_dsf(message, context.span, LABEL_VALUE.allowed)
    for repository in () if invocation.has("destroy") else state.repository_entries.values():
        yield from _repository_problems(repository)
    if token := state.settings.get("bearerTokenPath"):
        yield from _credential_problems(token, [token.directory], files)
    for certificate in state.certificates.values():
        guesses = () if invocation.declared else (certificate.directory, *certificate.directory.parents)
        yield from _credential_problems(certificate, [invocation.directory, *guesses], files)


def _judged(url: str) -> str:
    """With `0` for each variable. Empty if a variable may hold the scheme."""
    return "" if is_open(url.partition(":")[0]) else fill(url, "0")


def _parsed(url: str) -> re.Match[str] | None:
    return None if re.search(r"[\x00-\x1f\x7f]", url) else _URL.fullmatch(url)


def _repository_problems(entry: Field) -> Iterator[Problem]:
    subject = f"the repository `{entry.name}`"
    if "/" in str(entry.key):
        yield invalid_dsf(f"helm refuses the `/` in the name of {subject}", entry.key_span, "Rename it.")
    if entry.value and not _judged(entry.value):
        return
    url = _parsed(_judged(entry.value))
    if not url or url["host"] is None:
        yield invalid_dsf(
            f"{subject} has no valid URL", entry.span, "Write its whole URL, such as `https://HOST/PATH`."
        )
    elif url["scheme"] == "oci":
        remedy = "Remove it, and write the whole `oci://` URL as the app's `chart`."
        yield invalid_dsf(f"{subject} is an OCI registry, which `helm repo add` refuses", entry.span, remedy)
    elif url["user"] is not None and ":" not in url["user"] and not is_open(entry.value.rpartition("@")[0]):
        yield invalid_dsf(f"the URL of {subject} has a user but no password", entry.span, "Write `USER:PASSWORD@`.")


def _credential_problems(entry: Field, bases: list[Path], files: Files) -> Iterator[Problem]:
    if not entry.value or is_open(entry.value) or "://" in entry.value:
        return
    places = [normal(base / on_disk(entry.value, entry.holder.source)) for base in bases]
    if not files.first_file(places) and not may_be_supplied(places[0], files):
        message = f"the file that `{entry.name}` names does not exist"
        remedy = "Correct the path. If the deployer supplies the file, list it in `.gitignore`."
        yield Problem("missing-dsf-file", message, entry.span, remedy=remedy)
