"""Which plugins use the cluster, and the kubeconfigs that upstream gives them for it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from hookcheck.effects.outline.model import Task
from hookcheck.effects.resolver import find_files
from hookcheck.harness.cluster.access import ADMIN_CONF, NODE_KUBECONFIG
from hookcheck.model.errors import HookcheckError
from hookcheck.model.node import Node
from hookcheck.syntax.data import ParseError
from hookcheck.syntax.files import Files
from hookcheck.syntax.tasks import FREE_FORM

_MODULE = re.compile(r"k8s(?:_\w+)?|kubectl|helm(?:_info)?")
_LOOKUP = re.compile(r"""\b(?:lookup|query|q)\(\s*\\?['"](?:\w+\.\w+\.)?k8s\\?['"]""")
# The program or a variable that is named after it, and then an argument. A list of packages is not a call.
_CALL = re.compile(r"""(?<![\w.-])(kubectl|helm)(?:(?:_\w+)?\s*\}\})?["']?[ \t]+(?![|>&;]|kube(?:adm|let)\b)\S""")
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_MOVE = f"""
rm -f {ADMIN_CONF}
for host; do
    if [ "$host" = "$(uname -n)" ]; then install -D -m 600 {NODE_KUBECONFIG} {ADMIN_CONF}; fi
done
rm {NODE_KUBECONFIG}
"""


def uses_cluster(tasks: Iterable[Task], files: Files, replaced: Iterable[str]) -> bool:
    """`replaced` holds the commands that the case stands in for."""
    stood_in = {PurePosixPath(command).name for command in replaced}
    return any(client not in stood_in for task in tasks for client in _clients(task, files))


def _clients(task: Task, files: Files) -> Iterator[str]:
    if not task.action:
        return
    module, args = task.action.module, task.action.args
    if _MODULE.fullmatch(module):
        yield module.partition("_")[0]
    if _LOOKUP.search(str(task.node)):
        yield "k8s"
    if module in ("command", "shell", "raw", "script"):
        words = args.get("argv", args.get("cmd", args.get(FREE_FORM)))
        line = " ".join(map(str, words)) if isinstance(words, list) else str(words)
        for code in (line, *(_scripts(line, task.file.parent, files) if module == "script" else ())):
            yield from _CALL.findall(_COMMENT.sub("", code))


def _scripts(line: str, directory: Path, files: Files) -> Iterator[str]:
    name = re.sub(r"\{\{.*?\}\}/?", "", line).strip().partition(" ")[0]
    for path in find_files(files, name, [directory / "files", directory, directory.parent / "files", directory.parent]):
        try:
            yield files.text(path)
        except ParseError:
            continue


def move_to_admin_conf(node: Node, administrators: Sequence[str]) -> None:
    """Takes away root's own kubeconfig, which a host does not have until it has joined the control plane.

    admin.conf cannot wait for `post_init`: writing it while the node is watched would count as a hook's doing.
    """
    _run(node, _MOVE, *administrators)


def give_root_a_kubeconfig(node: Node) -> None:
    _run(node, f"[ -e {NODE_KUBECONFIG} ] || install -D -m 600 {ADMIN_CONF} {NODE_KUBECONFIG}")


def _run(node: Node, code: str, *arguments: str) -> None:
    done = node.run(["sh", "-ec", code, "sh", *arguments], timeout=30)
    if done.code:
        raise HookcheckError(f"cannot set up the node's kubeconfig: {done.stderr.decode(errors='replace').strip()}")
