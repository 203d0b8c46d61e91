"""Runs generated projects with real Ansible, in a sandbox node, and keeps the answers."""

import hashlib
import json
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec

_PLUGIN = Path(__file__).with_name("action_plugins") / "marker.py"
_ENVIRONMENT = {
    "ANSIBLE_ACTION_PLUGINS": "/srv/action_plugins",
    "ANSIBLE_ERROR_ON_MISSING_HANDLER": "false",  # A generated task may notify a role that its play lacks.
    "LC_ALL": "C.UTF-8",
}
_PLAYED = (0, 2, 8)  # Ansible's exit codes for no failed host, for some, and for a failure that ends the play.


@dataclass(frozen=True)
class Run:
    markers: list  # Each as [id, value, host].
    refusal: str  # Why Ansible stopped before the end of the playbook, if it did.


class Ansible:
    """Starts its node only when an answer is not in `cache`."""

    def __init__(self, series, cache):
        self._series, self._cache = series, cache
        self._stack = ExitStack()
        self._node = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def knows(self, project):
        return self._answer(project).exists()

    def run(self, project, directory):
        """`directory` holds the project's files."""
        answer = self._answer(project)
        if not answer.exists():
            run = self._play(project, directory)
            answer.parent.mkdir(parents=True, exist_ok=True)
            unfinished = answer.with_suffix(".new")
            unfinished.write_text(json.dumps(asdict(run)))
            unfinished.replace(answer)
        return Run(**json.loads(answer.read_text()))

    def _answer(self, project):
        question = json.dumps([project.files, project.arguments, _ENVIRONMENT, _PLUGIN.read_text()])
        return self._cache / self._series / f"{hashlib.sha256(question.encode()).hexdigest()[:20]}.json"

    def _play(self, project, directory):
        if self._node is None:
            self._node = self._stack.enter_context(SandboxDriver().node(NodeSpec(ansible=self._series), print))
            self._node.put(_PLUGIN.parent, "/srv/action_plugins")
        home = f"/srv/{self._answer(project).stem}"
        self._node.put(directory, home)
        script = ': > "$MARKER_LOG"; ansible-playbook -c local "$@" >/dev/null; code=$?; cat "$MARKER_LOG"; exit $code'
        done = self._node.run(
            ["sh", "-c", script, "sh", *project.arguments],
            timeout=600,
            cwd=home,
            env={**_ENVIRONMENT, "MARKER_LOG": f"{home}.log"},
        )
        assert not done.timed_out, f"Ansible did not finish {directory}"
        assert not done.truncated, f"{directory} has too many markers"
        refusal = "" if done.code in _PLAYED else f"exit code {done.code}: {done.stderr.decode()}"
        return Run([json.loads(line) for line in done.stdout.splitlines()], refusal)
