"""A plugin's driver with options, and its cluster source."""

from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from hookcheck.api import Capability, Diagnosis, DriverOption, Health, RuntimeUnavailableError, hookimpl
from hookcheck.cli import main
from hookcheck.model.errors import PluginError, UsageError
from hookcheck.model.node import capabilities_of
from hookcheck.plugins import Plugins
from hookcheck.run.options import RunOptions
from hookcheck.run.suite import Suite
from hookcheck.testing import FakeDriver


class Lab(FakeDriver):
    name = "lab"
    hookcheck_options = (
        DriverOption("region", "where the machines are", required=True),
        DriverOption("size", "how large"),
    )


class Pool:
    name = "pool"

    def __init__(self):
        self.asked = []

    @contextmanager
    def cluster(self, progress, *, keep):
        self.asked.append(keep)
        yield SimpleNamespace(kubeconfig="not a path")

    def diagnose(self):
        return [Diagnosis(Health.OK, "The pool has room.")]

    def set_up(self, spec, progress):
        progress(f"set up with {spec.options}")

    def clean(self, *, kept):
        return ["Returned a cluster to the pool."]


class EmptyPool(Pool):
    def cluster(self, progress, *, keep):
        raise RuntimeUnavailableError("The pool is empty.")


def plugin(drivers=(), clusters=()):
    return SimpleNamespace(hookcheck_drivers=hookimpl(lambda: drivers), hookcheck_clusters=hookimpl(lambda: clusters))


@pytest.fixture
def install(monkeypatch):
    def with_parts(**parts):
        entry = SimpleNamespace(name="acme", value="acme", load=lambda: plugin(**parts))
        monkeypatch.setattr("hookcheck.plugins.installed", lambda: [entry])

    return with_parts


def apply(project, driver="lab", **options):
    with closing(Suite(project, [project], RunOptions(driver, 60, print, **options))) as suite:
        (bundle,) = suite.bundles
        suite.judge(bundle, *suite.checks(bundle)[0])


@pytest.mark.parametrize("throwaway", [True, False])
def test_options_reach_the_node(install, day2_module, tmp_path, throwaway):
    day2_module("m")
    install(drivers=[lab := Lab(throwaway=throwaway)])
    apply(tmp_path, driver_options=("region=south", "region=a=b"))
    assert [node.spec.options for node in lab.nodes] == [{"region": "a=b"}]


@pytest.mark.parametrize(
    ("driver", "words", "message"),
    [
        ("lab", ["regoin=hidden"], "no option `regoin`\nDid you mean `region`?"),
        ("lab", ["colour=hidden"], "Its options are:\n  region: where the machines are\n  size: how large"),
        ("lab", ["hidden"], "not written as NAME=VALUE"),
        ("lab", ["size=hidden"], "needs the option `region`"),
        ("sandbox", ["size=hidden"], "It takes none."),
    ],
)
def test_wrong_options_are_refused_without_their_values(install, tmp_path, driver, words, message):
    install(drivers=[Lab()])
    with pytest.raises(UsageError) as refused:
        apply(tmp_path, driver, driver_options=tuple(words))
    assert message in str(refused.value)
    assert "hidden" not in str(refused.value)


def stating_no_capabilities(**arguments):
    driver = FakeDriver(**arguments)
    del driver.hookcheck_capabilities
    return driver


def test_a_driver_that_states_no_capabilities_has_those_of_its_kind():
    assert capabilities_of(stating_no_capabilities()) == {Capability.FRESH_NODES, Capability.CLUSTER_ACCESS}
    assert capabilities_of(stating_no_capabilities(throwaway=False)) == set()


@pytest.mark.parametrize("own", [None, [], ["CAP_SYS_ADMIN"], {"region": "south"}, print])
def test_a_drivers_other_attributes_are_its_own(install, day2_module, tmp_path, own):
    day2_module("m")
    driver = stating_no_capabilities()
    driver.options = driver.capabilities = own
    install(drivers=[driver])
    apply(tmp_path, "fake")
    assert len(driver.nodes) == 1
    assert capabilities_of(Plugins.load().driver("fake")) == {Capability.FRESH_NODES, Capability.CLUSTER_ACCESS}


def test_a_run_asks_the_chosen_source_for_a_cluster_that_its_nodes_can_reach(install, tmp_path):
    play = "- hosts: localhost\n  tasks:\n    - kubernetes.core.k8s: {kind: Namespace, name: a, api_version: v1}\n"
    (tmp_path / "play.yml").write_text(play)
    install(drivers=[FakeDriver()], clusters=[EmptyPool()])
    with pytest.raises(RuntimeUnavailableError, match="The pool is empty"):
        apply(tmp_path, "fake", cluster="pool")

    cut_off = FakeDriver()
    cut_off.hookcheck_capabilities = ()
    install(drivers=[cut_off], clusters=[EmptyPool()])
    with pytest.raises(UsageError, match="this driver's nodes cannot reach"):
        apply(tmp_path, "fake", cluster="pool")


def test_the_choice_of_a_source():
    plugins = Plugins.load([plugin(clusters=[Pool()])])
    sandbox, kind = plugins.driver("sandbox"), plugins.driver("kind")
    assert plugins.cluster_source(sandbox).name == "kind"
    assert plugins.cluster_source(kind) is kind
    with pytest.raises(UsageError, match="Did you mean `pool`"):
        plugins.cluster_source(sandbox, "poll")
    with pytest.raises(UsageError, match="a cluster of its own"):
        plugins.cluster_source(kind, "pool")


def test_a_driver_of_cluster_nodes_is_its_own_source(install):
    class Joined(Pool):
        throwaway, hookcheck_capabilities = True, frozenset({Capability.CLUSTER_NODES})

    install(drivers=[joined := Joined()])
    plugins = Plugins.load()
    with plugins.cluster_source(plugins.driver("pool")).cluster(print, keep=True) as cluster:
        assert joined.asked == [True]
        with pytest.raises(PluginError, match=r"plugin acme: cluster source pool failed: .* not Path"):
            str(cluster.kubeconfig)

    lab = Lab()
    lab.hookcheck_capabilities = {Capability.CLUSTER_NODES}
    install(drivers=[lab])
    with pytest.raises(PluginError, match="not ClusterSource"):
        Plugins.load().driver("lab")


def test_doctor_clean_and_setup_reach_a_plugin(install, tmp_path, monkeypatch, capsys):
    class Built(Lab, Pool):
        def diagnose(self):
            return []

    monkeypatch.setenv("HOOKCHECK_CACHE", str(tmp_path))
    monkeypatch.setattr("platform.system", lambda: "Darwin")  # So that the built-in drivers try nothing.
    monkeypatch.setenv("HOOKCHECK_ENGINE", "podman")
    install(drivers=[Built()], clusters=[Pool()])
    for command in (["doctor", "--driver=lab"], ["clean"], ["setup", "--driver=lab", "--driver-option=region=south"]):
        assert main(command) == 0
    said = capsys.readouterr().out
    assert "The pool has room." in said
    assert said.count("Returned a cluster") == 2
    assert "set up with {'region': 'south'}" in said
