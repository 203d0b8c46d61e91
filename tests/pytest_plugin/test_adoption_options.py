"""Comments, baselines and the choice of rules, under pytest."""

import pytest

from hookcheck.cli import main
from trees import REBOOT

WAIVER = "# hookcheck: ignore[forbidden-service-restart] the node is drained"
TASK = "- ansible.builtin.service: {name: containerd, state: restarted}"
SCRIPT = f"- ansible.builtin.shell: |\n    {WAIVER}\n    systemctl restart containerd\n"
UNSEEN = "    echo c3lzdGVtY3RsIHJlc3RhcnQga3ViZWxldAo= | base64 -d | rev | rev | sh\n"  # Restarts the kubelet.


@pytest.mark.parametrize(
    ("arguments", "outcome", "words"),
    [
        ([], "failed", "forbidden-reboot"),
        (["--hookcheck-baseline=base.json"], "passed", "waived by baseline"),
        (["--hookcheck-ignore=forbidden-*"], "passed", "Left out 1 finding"),
        (["--hookcheck-select=unused-*,*-restart", "--hookcheck-strict"], "failed", "unused-suppression"),
    ],
)
def test_the_options_of_lint(day2_module, run_gate, tmp_path, monkeypatch, arguments, outcome, words):
    day2_module("a", f"{WAIVER}\n{REBOOT}")
    monkeypatch.chdir(tmp_path)
    main(["lint", "--write-baseline=base.json"])
    run = run_gate(tmp_path, "-k", "lint", *arguments)
    assert run.outcomes == {"lint": outcome}
    assert words in run.messages["lint"]


@pytest.mark.node
def test_a_waiver_holds_in_a_run_for_what_lint_foresaw(day2_module, run_gate, tmp_path, monkeypatch):
    modules = {"task": f"{WAIVER}\n{TASK}", "command": SCRIPT, "more": SCRIPT + UNSEEN, "recorded": TASK}
    for name, tasks in modules.items():
        day2_module(name, tasks)
    cases = (f'[[case]]\npath = "modules/{name}"\nname = "{name}"\n' for name in modules)
    (tmp_path / "hookcheck.toml").write_text("".join(cases))
    monkeypatch.chdir(tmp_path)
    main(["lint", "--write-baseline=base.json", "modules/recorded"])
    run = run_gate(tmp_path, "-k", "forbidden", "--hookcheck-baseline=base.json")
    assert run.outcomes == {f"forbidden[{name}]": "failed" if name == "more" else "passed" for name in modules}
    assert "kubelet" in run.messages["forbidden[more]"]
    assert "the node is drained" in run.messages["forbidden[command]"]
