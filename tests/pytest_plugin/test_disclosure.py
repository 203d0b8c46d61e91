"""What a run tells beside its verdicts: the stand-ins that it touched, that it did nothing, and the journal."""

import json

import pytest

pytestmark = pytest.mark.node

GUARD = "#!/bin/sh\nset -e\ntest -f /etc/hookcheck-node\n"
SCRIPTS = {
    "idle.sh": "# Neither update-grub nor the kubelet is touched.\n",
    "reads.sh": "systemctl is-active kubelet >/etc/answer\n",
    "fails.sh": 'echo "token $TOKEN was refused" | systemd-cat\njournalctl --sync\nexit 1\n',
}
SCHEMA = {"properties": {"word": {"examples": ["hello"]}, "purge": {"type": "boolean", "examples": [True]}}}
TASKS = """
- ansible.builtin.shell: test -f /etc/hookcheck-node && echo {{ values.word }} >>/etc/words
  when: values.word is defined
"""


def test_each_case_tells_of_its_own_run(tmp_path, run_gate):
    for name, source in SCRIPTS.items():
        (tmp_path / name).write_text(GUARD + source)
    cases = (
        f'[[case]]\npath = "{name}"\nname = "{name[:-3]}"\nsecret_values.TOKEN = "sesame-42"\n' for name in SCRIPTS
    )
    (tmp_path / "hookcheck.toml").write_text("".join(cases))

    run = run_gate(tmp_path, *SCRIPTS, "-v", "-rA", "--hookcheck-report=r.html", "--hookcheck-report=r.md")

    assert "apply[idle] PASSED (changed nothing)" in run.output
    assert "PASSED idle.sh::apply[idle]" in run.output
    assert "apply[reads] PASSED (" not in run.output
    assert run.outcomes["apply[idle]"] == run.outcomes["apply[reads]"] == "passed"
    assert "reads.sh::apply[reads]\n  stand-in: the containerd, kubelet" in run.output
    assert run.output.count("stand-in: ") == 1
    assert "grub-probe" not in run.output
    assert "grub-probe" in run.messages["apply[idle]"]
    assert "kubelet" in run.messages["idempotent[reads]"]
    for report in ((tmp_path / name).read_text() for name in ("r.html", "r.md")):
        assert "changed nothing" in report
        assert "forbidden[reads]: the containerd" in report
        assert "token ******** was refused" in report


def test_the_schemas_examples_bring_out_a_fault_that_the_least_values_hide(tmp_path, day2_module, run_gate):
    day2_module("words", TASKS, json.dumps(SCHEMA))
    run = run_gate(tmp_path)
    assert 'the least valid ones changed nothing: { word = "hello" }' in run.messages["apply[default]"]
    assert (run.outcomes["apply[default]"], run.outcomes["idempotent[default]"]) == ("passed", "failed")


@pytest.mark.parametrize(("name", "outcome"), [("chronny", "failed"), ("{{ values.word }}", "passed")])
def test_a_missing_package_is_excused_only_if_the_schema_made_it_up(tmp_path, day2_module, run_gate, name, outcome):
    tasks = f'- ansible.builtin.ping:\n- ansible.builtin.apt: {{name: "{name}"}}\n  when: values.word is defined\n'
    day2_module("m", tasks, json.dumps({"properties": {"word": {"examples": ["chronny-tools"]}}}))
    run = run_gate(tmp_path, "-k", "apply")
    assert run.outcomes["apply[default]"] == outcome
    assert "chronny" in run.messages["apply[default]"]


def test_refused_reset_values_need_no_run_and_steps_after_a_failure_are_counted(tmp_path, day2_module, run_gate):
    day2_module("m", "- ansible.builtin.fail:\n- {name: Later, ansible.builtin.ping: }", json.dumps(SCHEMA))
    (tmp_path / "hookcheck.toml").write_text('[[case]]\npath = "modules/m"\nvalues = {}\nreset.purge = "yes"\n')
    run = run_gate(tmp_path)
    assert run.outcomes["reset[default]"] == "failed"
    assert run.output.index("reset.purge") < run.output.index("FAILURES")
    assert "1 step, as apply stopped at a failure" in run.output
    assert "Later" not in run.output
