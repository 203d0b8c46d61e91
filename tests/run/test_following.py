"""A script whose commands are followed does what it does without that, as dash and bash themselves judge."""

from pathlib import Path

import pytest

from hookcheck.harness.following.marks import UnfollowableError, marks_in
from hookcheck.harness.script import NodeScript
from hookcheck.harness.workspace import write
from hookcheck.model.bundle import Hook, ShellScript, Step
from hookcheck.model.node import NodeSpec
from hookcheck.model.source import FileText
from hookcheck.plugins import Plugins

PATH = "/opt/script.sh"
BROKEN = "ls /none"  # It fails with 2.

# Each with the lines and statuses of the failures that it passes over.
PORTABLE = {
    "missing command": ("echo a\nnonesuch --now\necho b", {2: 127}),
    "last command": (f"echo a\n{BROKEN}", {}),
    "exit 0": (f"{BROKEN}\nexit 0", {1: 2}),
    "bare exit": (f"{BROKEN}\nexit", {}),
    "tested": (f"if {BROKEN}; then :; fi\n{BROKEN} || true\n{BROKEN} && echo a\n! true\necho $?", {}),
    "status is read": (f'{BROKEN}\nif [ $? -ne 0 ]; then echo no; fi\n{BROKEN}; rc=$?\necho "$rc"', {}),
    "questions": ("grep -q x /dev/null\nx=$(false)\nrm /none 2>/dev/null\n[ -f /none ]\necho a", {}),
    "end of a list": ("[ -f /none ] || nonesuch >/dev/null\ntrue &&\n  nonesuch # why\necho a", {1: 127, 3: 127}),
    "tested function": (f"f() {{\n  {BROKEN}\n}}\nif f; then :; fi\nf || echo no\nf && echo yes\necho a", {}),
    "untested function": (f"f() {{\n  {BROKEN}\n}}\nf\necho a", {2: 2}),
    "function ends in a test": ("f() { [ -f /none ] && echo a; }\nf\necho $?\nf\necho b", {}),
    "branches": (f"if false; then :\nelif true; then\n {BROKEN}\nfi\ncase a in\n a) {BROKEN};;\nesac\n:", {3: 2, 6: 2}),
    "loop": ('for d in /none /; do\n  ls -d "$d"\ndone\necho a | while read -r x; do echo "$x"; done', {2: 2}),
    "errexit": (f"set -eu\nfalse && true\n! true\n{{ false && true; }} >&2\n(echo a; {BROKEN}; echo b)\necho c", {}),
    "errexit in a function": ("set -e\nf() { false && true; }\ntrap 'echo $?' EXIT\nf\necho b", {}),
    "here-documents": ("cat <<E; echo b\nx; y\n$((1 + 1))\nE\ntrue && cat <<-'E' | tr a b\n\ta\n\tE\necho é", {}),
    "own file": ('echo "$0" "$#"\ncat "$0"\nstat -c %a "$0"\nread -r x || echo "no input"', {}),
    "tracing": ("set -x\necho a\nfalse && true\ntrue && echo b", {}),
    "exports": ("set -a\nx=1\nenv | sort\nsleep 0 &\nwait $!\necho a \\\n  b", {}),
    "syntax error": ("echo a\nfi", {}),
}
BASH = {
    "pipe status": ('false | true\necho "${PIPESTATUS[@]}"\nmkdir -p /tmp/d && cd "$_"\necho a\necho "$_" $PWD', {}),
    "error trap": ("set -E\ntrap 'echo $LINENO $BASH_COMMAND' ERR\nf() {\n  nonesuch\n  :\n}\nf\n((0))\n:", {4: 127}),
    "main guard": ('f() { echo "${FUNCNAME[@]}" $LINENO; }\n[[ ${BASH_SOURCE[0]} == "$0" ]] && f', {}),
    "copied function": ("f() { echo a; }\ndeclare -f f\nexport -f f\nbash -c f", {}),
    "return trap": ("f() {\n  trap 'echo back' RETURN\n  echo a\n  echo b\n}\nf\necho c", {}),
}
SCRIPTS = [
    *(pytest.param(shell, *case, id=f"{shell}: {name}") for shell in ("sh", "bash") for name, case in PORTABLE.items()),
    *(pytest.param("bash", *case, id=name) for name, case in BASH.items()),
]


@pytest.fixture(scope="module")
def node():
    with Plugins.load().driver("sandbox").node(NodeSpec(), print) as made:
        yield made


@pytest.mark.node
@pytest.mark.parametrize(("shell", "source", "passed_over"), SCRIPTS)
def test_a_followed_script_behaves_the_same(node, shell, source, passed_over):
    text = FileText(f"{source}\n", Path("/project/script.sh"))
    write(node, PATH, text, 0o750)
    plain = node.run(["sh", "-c", 'exec "$@" 2>&1', "sh", f"/bin/{shell}", PATH], timeout=30)
    step = Step("script", Hook(PATH, "run", text.span(), ShellScript(text)), "node")

    run = NodeScript([f"/bin/{shell}"], PATH, text).run(node, step, 30)

    assert (run.stdout or run.tasks[0].detail) == plain.stdout.decode().strip()
    assert run.failure == (f"failed (exit status {plain.code})" if plain.code else "")
    assert {each.span.line: each.passed_over for each in run.commands if each.passed_over} == passed_over
    assert bool(run.commands) != source.endswith("\nfi"), run.unfollowed
    assert node.run(["cat", PATH], timeout=30).stdout.decode() == text


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("echo a\r\n", "carriage returns"),
        ("trap 'echo' DEBUG\n", "traces its own commands"),
        ("set -ev\n", "traces its own commands"),
        ("if then\n(", "could not be parsed"),
        ("cat <<E\nE \necho a\nE\n", "could not be parsed"),
    ],
)
def test_a_script_that_might_notice_is_left_alone(source, reason):
    with pytest.raises(UnfollowableError, match=reason):
        marks_in(source)
