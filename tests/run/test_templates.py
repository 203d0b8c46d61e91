"""What `hookcheck new` writes passes every check that can apply to it, with no skip and no warning."""

import pytest

from hookcheck.cli import main
from repositories import commit

ALWAYS = ("apply", "idempotent", "healthy", "forbidden", "persistent", "resumable", "upgrade")


@pytest.fixture
def run_new(tmp_path, monkeypatch, run_gate):
    """The earlier revision has `old` in place of `new`, so that there is something to upgrade from."""

    def run(names, new, old, *options):
        monkeypatch.chdir(tmp_path)
        for format_id, name in names.items():
            assert main(["new", format_id, name]) == 0
        written = {path: path.read_text() for path in tmp_path.glob("*/**/*") if path.is_file()}
        commit(tmp_path, {path: text.replace(new, old) for path, text in written.items()})
        commit(tmp_path, written)
        result = run_gate(tmp_path, "--hookcheck-checks=all", "--hookcheck-upgrade-from=HEAD~", "-v", *options)
        assert result.code == 0, result.output
        assert set(result.outcomes.values()) == {"passed"}, result.output
        assert "warning" not in result.output.lower(), result.output
        return {line.split()[0] for line in result.output.splitlines() if " PASSED" in line}

    return run


def items(bundle, case, *checks):
    return {f"{bundle}::lint", *(f"{bundle}::{check}[{case}]" for check in checks)}


@pytest.mark.node
def test_a_module_a_plugin_and_a_script_set(run_new):
    """Of two cases, only the second is judged, as its `transition` plays the first too."""
    names = {"day2": "containerd", "kubeadm": "kubelet", "openfuyao": "docker"}

    passed = run_new(names, "* soft", "* hard", "-k", "lint or raised or docker")

    assert passed == {
        *items("containerd", "raised", *ALWAYS, "reset", "transition"),
        *items("kubeadm.plugins.d", "kubelet-raised", *ALWAYS, "reset", "transition"),
        *items("docker", "default", *ALWAYS, "order"),
    }


@pytest.mark.node
@pytest.mark.cluster
def test_a_helmsman_hook(run_new):
    name = "1e3".rjust(53, "1")  # As long as a release's can be, and a number to YAML.

    passed = run_new({"helmsman": name}, "up to date", "new")

    assert passed == items(f"{name}/helmsman.yaml", "default", "apply", "idempotent", "success", "forbidden", "upgrade")
