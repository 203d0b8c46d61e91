"""The local files and directories that a call of kubectl, helm or kustomize cannot do without."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hookcheck.effects.commands import helm, kubectl

_KUBECTL_VERBS = frozenset({"apply", "create", "replace", "delete", "diff", "patch", "kustomize"})
_HELM_VERBS = frozenset({"install", "upgrade", "template"})
_NOT_A_FILE = re.compile(r"\A-?\Z|://|[*?]|\A[\w-]+\.(com|io|org)/|\Agit@")
_EXPLICIT_PATH = re.compile(r"\.\.?/|[^\w./-].*/|.*\.tgz\Z")  # Otherwise it may be `repository/chart`.


def files_read(argv: Sequence[str]) -> list[str]:
    program, args = posixpath.basename(argv[0]), argv[1:]
    paths: Sequence[str] = ()
    if program in ("kubectl", "oc") and _KUBECTL_VERBS.intersection(args):
        paths = list(_of_kubectl(args))
    elif program in helm.GRAMMARS and _HELM_VERBS.intersection(args):
        paths = list(_of_helm(args))
    elif program == "kustomize" and len(args) == 2 and args[0] == "build" and not args[1].startswith("-"):
        paths = args[1:]
    return [path for path in paths if not _NOT_A_FILE.search(path)]


def _of_kubectl(args: Sequence[str]) -> Iterator[str]:
    options = kubectl.SYNTAX.parse(args)
    if options.operand(0) in ("exec", "run", "logs"):
        return
    for value in options.values("-f", "--filename", "--from-file", "--from-env-file"):
        yield from (each.rpartition("=")[2] for each in _listed(value))
    yield from options.values("-k", "--kustomize", "--patch-file", "--cert", "--key")
    if options.operand(0) == "kustomize":
        yield options.operand(1)


def _of_helm(args: Sequence[str]) -> Iterator[str]:
    options = helm.SYNTAX.parse(args)
    for value in options.values("-f", "--values"):
        yield from _listed(value)
    for value in options.values("--set-file"):
        yield from (each.partition("=")[2] for each in _listed(value))
    if options.operand(0) in _HELM_VERBS and _EXPLICIT_PATH.match(chart := options.operand(2)):
        yield chart


def _listed(value: str) -> list[str]:
    return [] if "://" in value else value.split(",")
