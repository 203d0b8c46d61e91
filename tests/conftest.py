import gc
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest

from hookcheck.cli import lint_options
from hookcheck.model.cache_home import cache_home
from hookcheck.model.errors import HookcheckError
from hookcheck.plugins import Plugins

# A background job inherits an ignored SIGINT, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["PIP_COMPILE"] = "false"  # Most of an installation's time, for modules that no test imports.
gc.set_threshold(50_000)  # At the usual 700, collecting garbage is a seventh of the quick tests' time.

collect_ignore = ["plugins/released_example"]  # Its tests need it installed, which test_example.py does.

UNTRACED = ("fuzz", "limits", "properties")  # Tracing their generated input for coverage would take minutes.
OUTCOMES = {"failure": "failed", "error": "error", "skipped": "skipped"}


# The tests of lint and plan. All others are about runs, which need Linux.
PORTABLE = {
    *("cli", "config", "effects", "formats", "kubernetes", "limits", "lint", "lsp", "plan", "plugins", "properties"),
    *("report", "rules", "saved", "syntax", "test_portability.py"),
}
UNMET_MARKS = {"linux": (), "win32": ("linux", "posix")}.get(sys.platform, ("linux",))

if sys.platform != "linux":
    collect_ignore += [path.name for path in Path(__file__).parent.iterdir() if path.name not in PORTABLE]


def pytest_configure(config):
    """`doctor`, a cluster and the search for an image would all turn to this machine's Docker. They find none."""
    empty = tempfile.TemporaryDirectory(prefix="no-docker-")
    config.add_cleanup(empty.cleanup)
    config.add_cleanup(HOLD.close)
    os.environ["DOCKER_HOST"] = f"unix://{empty.name}/docker.sock"
    os.environ.pop("DOCKER_CONTEXT", None)


def pytest_collection_modifyitems(config, items):
    """The cluster serves one test at a time. So those come first, on one worker, while others take the rest."""
    unmet = {item for item in items if any(map(item.get_closest_marker, UNMET_MARKS))}
    config.hook.pytest_deselected(items=list(unmet))
    items[:] = [item for item in items if item not in unmet]
    items.sort(key=lambda item: item.get_closest_marker("cluster") is None)
    for item in items:
        if item.path.parent.name in UNTRACED:
            item.add_marker("no_cover")


def pytest_collection_finish():
    gc.freeze()  # The items live to the end, so no later collection of garbage need look at them.


class ClusterHold(ExitStack):
    """This worker's hold on the one cluster of the test run. A start that failed is not tried again."""

    cluster = failure = None

    def take(self):
        if self.failure:
            raise self.failure
        if not self.cluster:
            try:
                self.cluster = self.enter_context(Plugins.load().driver("kind").cluster(print, keep=False))
            except HookcheckError as error:
                self.failure = error
                raise
            self.callback(setattr, self, "cluster", None)
        return self.cluster


HOLD = ClusterHold()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """Even an idle cluster uses the processor, so it goes after the last test that needs it."""
    if not (nextitem and nextitem.get_closest_marker("cluster")):
        HOLD.close()


@pytest.fixture
def shared_cluster():
    """Every other worker, and each `run_gate`, joins it."""
    return HOLD.take()


@pytest.fixture(autouse=True)
def _runtimes_if_marked(request):
    if request.node.get_closest_marker("cluster"):
        request.getfixturevalue("shared_cluster")
    if (slow := request.node.get_closest_marker("slow")) and slow.kwargs.get("helm"):
        request.getfixturevalue("helm")


@pytest.fixture(autouse=True)
def _own_lint_cache(monkeypatch, tmp_path_factory):
    """A test may change lint's code in memory, so its results must reach no other test, nor the developer."""
    own = cache(lambda: tmp_path_factory.mktemp("cache"))
    usual = cache_home(os.environ)
    monkeypatch.setattr(
        lint_options, "cache_home", lambda environ: own() if cache_home(environ) == usual else cache_home(environ)
    )


@pytest.fixture(scope="session")
def helm():
    """The one that `--with helm` finds. It may have to be fetched, so its tests are `slow(helm=True)`."""
    from hookcheck.drivers.images.cache import Cache
    from hookcheck.drivers.kind.tools import tools

    return Path(shutil.which("helm") or tools(Cache.locate(os.environ), print) / "helm")


@dataclass
class GateRun:
    """How `pytest --hookcheck` ended. Items go by their JUnit names."""

    code: int
    output: str
    outcomes: dict[str, str]
    messages: dict[str, str]


@pytest.fixture
def run_gate(tmp_path_factory):
    """Runs `pytest --hookcheck` in a process of its own, as a user's CI would."""

    def run(project, *arguments, env=None, python=sys.executable):
        junit = tmp_path_factory.mktemp("junit") / "report.xml"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))}
        done = subprocess.run(
            [python, "-m", "pytest", "--hookcheck", f"--junitxml={junit}", *arguments],
            cwd=project,
            env={**inherited, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        result = GateRun(done.returncode, done.stdout, {}, {})
        for item in ET.parse(junit).iter("testcase") if junit.exists() else ():
            verdicts = [child for child in item if child.tag in OUTCOMES]
            remarks = [remark.get("value") for remark in item.iter("property")]
            result.outcomes[item.get("name")] = OUTCOMES[verdicts[0].tag] if verdicts else "passed"
            result.messages[item.get("name")] = "\n".join([*(verdict.text for verdict in verdicts), *remarks])
        return result

    return run


@pytest.fixture
def day2_module(tmp_path):
    """Writes `modules/NAME` under `tmp_path`, with one play of the given tasks."""

    def write(name, tasks="- ansible.builtin.ping:", schema=None):
        directory = Path(tmp_path, "modules", name)
        directory.mkdir(parents=True)
        metadata = f"name: {name}\nversion: 1.0.0\nplaybook: main.yaml\n"
        if schema:
            metadata += "valuesJsonSchema: schema.json\n"
            (directory / "schema.json").write_text(schema)
        (directory / "metadata.yaml").write_text(metadata)
        body = "".join(f"    {line}\n" for line in dedent(tasks).strip().splitlines())
        (directory / "main.yaml").write_text(f"- hosts: all\n  become: true\n  tasks:\n{body}")
        return directory

    return write
