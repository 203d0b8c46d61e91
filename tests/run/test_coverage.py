"""Step coverage, on traces that are written out instead of recorded."""

from hookcheck.harness.playbook import without_announcements
from hookcheck.harness.trace import Purpose, Round, Status, StepRun, TaskRun, Trace
from hookcheck.model.bundle import Bundle, Hook, Idle, Playbook, ShellScript, Step
from hookcheck.model.source import PinnedText, Span
from hookcheck.run.report.coverage import unreached
from hookcheck.syntax.files import Files

PLAYBOOK = """\
- hosts: all
  tasks:
    - {name: In the first case, ping: }
    - block:
        - {name: In the second case, ping: }
        - {name: Always skipped, ping: }
    - include_tasks: more.yaml
    - meta: flush_handlers
  handlers:
    - {name: Never notified, ping: }
"""


def test_what_no_case_reached(tmp_path):
    main = tmp_path / "main.yaml"
    main.write_text(PLAYBOOK)
    (tmp_path / "more.yaml").write_text("- ansible.builtin.command: 'true'\n")
    playbook = Hook("m", "apply", Span(main), Playbook(main))
    span = Span(tmp_path / "scripts.yaml")
    ran, missed = (Hook(name, "apply", span, ShellScript(PinnedText("", span))) for name in ("a.sh", "b.sh"))
    bundle = Bundle(tmp_path, "day2", (playbook, ran, missed), idle=(Idle("c.sh", "apply", span, "not listed"),))

    def trace(reached):
        tasks = (TaskRun("", Span(main, line), Status.OK if line == reached else Status.SKIPPED) for line in (3, 5, 6))
        return Trace(
            (Round(Purpose.APPLY, steps=(StepRun(Step("m", playbook), (*tasks,)), StepRun(Step("a", ran), ()))),)
        )

    found = unreached(bundle, [trace(3), trace(5)], Files([tmp_path]))

    assert [(each.span.path.name, each.span.line, each.name) for each in found] == [
        ("main.yaml", 6, 'task "Always skipped"'),
        ("main.yaml", 10, 'handler "Never notified"'),
        ("more.yaml", 1, 'task "command"'),
        ("scripts.yaml", 1, "hook b.sh"),
        ("scripts.yaml", 1, "hook c.sh"),
    ]


def test_a_handler_that_is_only_announced_after_a_failure_did_not_run(tmp_path):
    ok, failed, begun = (TaskRun("", Span(tmp_path), each) for each in (Status.OK, Status.FAILED, Status.UNFINISHED))
    assert without_announcements((ok, failed, begun)) == (ok, failed)
    assert without_announcements((ok, begun)) == (ok, begun)
