"""The rules on shell code, with the variants that people write. `¶` is a line break."""

import subprocess

import pytest

import hookcheck_rules
from hookcheck.drivers.sandbox import SandboxDriver
from hookcheck.model.node import NodeSpec
from hookcheck.syntax.shell.validity import faults
from shell_analysis import scripts
from trees import report_on, write

RULES = {rule.id for rule in hookcheck_rules.hookcheck_rules() if rule.page.examples.parent.name == "shell"}
DSF = """\
namespaces: {web: }
apps:
  web: {namespace: web, enabled: true, chart: r/web, version: 1.0.0, hooks: {preInstall: hooks/pre.sh}}
"""
SOUND = """\
log() {
    echo "[$(date +%T)] $*" >&2
}
for name in a b 'c d'; do
    if [ -e "/etc/$name" ] && ! grep -q "x" /etc/hosts; then
        log "found ${name:-none}"
    elif test -d /opt; then
        count=$((count + 1))
    else
        cat <<END | tee /tmp/out
it's $name
END
    fi
done
case "$(uname -m)" in
    x86_64 | amd64) arch=amd64 ;;
    *) ( cd /tmp && ls ) || { log failed; false; } ;;
esac
while read -r line; do
    echo "$line" | sed 's/a/b/' > /dev/null
done < /etc/hosts
"""


def found(root, files, *named):
    write(root, files)
    for path in root.glob("hooks/*.sh"):
        path.chmod(0o755)
    report = report_on(root, *named)
    assert not report.failures
    assert report.bundles
    return [each for each in report.findings if each.rule in RULES]


def in_script(root, script, files=()):
    text = script if script.startswith("#!") else f"#!/bin/bash\n{script}"
    return found(root, {"hook.sh": text + "\n", **dict(files)}, "hook.sh")


def table(rule, rows, prefix=""):
    return [(rule, prefix + script, said) for script, said in (row.split(" ⇒ ") for row in scripts(rows))]


SYNTAX = """
    if true; then¶echo a ⇒ no `fi`
    for a in b; do¶echo a ⇒ no `done`
    for a in b do¶echo a¶done ⇒ `do` needs a `;`
    case $1 in¶a) echo a¶b) echo b;;¶esac ⇒ `;;`
    f() { echo a } ⇒ `}` needs a `;`
    echo "a¶echo "b c" ⇒ quote
    echo a¶fi ⇒ `fi`
    if true; then¶# nothing¶fi ⇒ no command
    if [-f /a ]; then :; fi ⇒ [-f
    if [ -f /a]; then :; fi ⇒ blank before
    if [[ -f /a]]; then :; fi ⇒ `]]`
    cat <<E¶a¶  E¶echo b ⇒ indented
    cat > /opt/a.sh <<'E'¶#!/bin/sh¶if true; then¶:¶E ⇒ no `fi`
"""
OPTIONS = """
    set -eu pipefail ⇒ pipefail
    set -o errexit nounset ⇒ nounset
    set -euo ⇒ no option after
    set -euo pipefial ⇒ pipefial
    set -pipefail ⇒ -pipefail
    #!/bin/bash -euo pipefail¶: ⇒ one argument
    #!/usr/bin/env bash -e¶: ⇒ bash -e
"""
UNSET = """
    [ -e /a ] && x=1¶echo $x ⇒ some of the ways
    case $(uname) in a) x=1;; b) x=2;; esac; echo $x ⇒ some of the ways
    while getopts n: o; do case $o in n) x=$OPTARG;; esac; done; echo $x ⇒ some of the ways
    ls | while read -r a; do x=$a; done; echo $x ⇒ subshell
    [ -n "$1" ] || exit; if [ "$1" = a ]; then x=1; fi; echo $x ⇒ some of the ways
    echo $X; X=1 ⇒ later
    n=$((n + 1)) ⇒ `$n`
    f() { local x=1; }; f; echo $x ⇒ `$x`
    f() { echo "$2"; }; f a ⇒ `f` is called
    NODE_NAME=a; echo $NODE_NAEM ⇒ NODE_NAEM
    if [ -z "$TOKEN" ]; then exit 1; fi ⇒ this test
    . /etc/os-release; echo $ID $oops ⇒ oops
"""
MISSING = """
    ./setup.sh ⇒ ./setup.sh
    cat a.yaml | kubectl apply -f - ⇒ a.yaml
    envsubst < a.yaml | kubectl apply -f - ⇒ a.yaml
    python3 "$PWD/a.py" ⇒ a.py
    bash lib/setup.sh ⇒ lib/setup.sh
    D=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd); source "$D/lib.sh" ⇒ lib.sh
    D=$(dirname "$(readlink -f "$0")"); kubectl apply -f "$D/a.yaml" ⇒ a.yaml
    cd "${0%/*}"; helm upgrade a r/a --values=v.yaml ⇒ v.yaml
"""
SOUND_SCRIPTS = """
    a=(1 2); [[ $a =~ ^(a|b)$ ]]; echo "$(case a in a) echo ")";; esac)" ${a#\\}} $'\\''
    echo done; exit 0¶) payload
    set -eou pipefail; set -o; set +o xtrace; set -- pipefail
    #!/usr/bin/env -S bash -eu¶:
    echo $x
    set -u; echo $INPUT $HOME ${x:-} "${a[@]}" $1
    set -u; set +u; echo $x
    set -u; if [ -e /a ]; then x=1; else exit 1; fi; echo $x
    set -u; die() { exit 1; }; case $1 in a) x=1;; *) die;; esac; echo $x
    set -u; [ -e /a ] && x=1 || x=2; echo $x
    set -u; if [ -e /a ]; then x=1; fi; if [ -e /a ]; then echo $x; fi
    set -u; on=; if [ -e /a ]; then x=1; on=1; fi; if [ "$on" ]; then echo $x; fi
    set -u; if [ -n "${x:-}" ]; then echo $x; fi
    set -u; case $1 in a|b) ;; *) exit;; esac; case $1 in a) x=1;; b) x=2;; esac; echo $x
    set -u; . /etc/default/app; echo $x
    set -u; read -r x; : "${y:=1}"; for ((i = 0; i < 2; i++)); do echo $x $y $i; done
    set -u; f() { [ $# -gt 1 ] || return 0; echo $2; }; f a
    [ -f ./local.sh ] && . ./local.sh; [ -x a.sh ] && ./a.sh; if [ -r b.sh ]; then . b.sh; fi; test -s c && sh c
    . ./local.sh || true; echo a
    curl -O https://example.com/get.sh; bash get.sh
    helm template a r/a > a.yaml; kubectl apply -f a.yaml
    cd /opt/app; ./start.sh; /opt/app/stop.sh; "$TOOLS/run.sh"
    echo 'echo a' > /opt/a.sh; chmod +x /opt/a.sh; /opt/a.sh
"""


@pytest.mark.parametrize(
    ("rule", "script", "said"),
    [
        *table("shell-syntax-error", SYNTAX),
        *table("invalid-shell-option", OPTIONS),
        *table("unset-shell-variable", UNSET, "set -u\n"),
        *table("unset-shell-variable", "#!/bin/bash -eu¶echo $x ⇒ `$x`"),
        *table("missing-project-file", MISSING),
        *table("not-executable", "echo 'echo a' > /opt/a.sh; /opt/a.sh ⇒ /opt/a.sh"),
    ],
)
def test_a_mistake_gives_one_finding(tmp_path, rule, script, said):
    (finding,) = in_script(tmp_path, script)
    assert finding.rule == rule
    assert said in finding.message


@pytest.mark.parametrize("script", scripts(SOUND_SCRIPTS))
def test_sound_code_gives_none(tmp_path, script):
    assert in_script(tmp_path, script) == []


def test_a_sourced_file_is_followed(tmp_path):
    findings = in_script(tmp_path, ". ./lib.sh\necho $port $prot", {"lib.sh": "set -u\nport=1\n"})
    assert [each.remedy for each in findings] == ["Did you mean `port`?"]


COPY = "{copy: {dest: /opt/a.sh, content: 'echo a'%s}}"


@pytest.mark.parametrize(
    ("tasks", "rules"),
    [
        ("{shell: 'if [ {{ a }} ]; then ls'}", ["shell-syntax-error"]),
        ("{shell: '{% if a %}if a; then{% else %}if b; then{% endif %} ls; fi'}", []),
        ("{shell: 'set -u; echo $ZONE'}", ["unset-shell-variable"]),
        ("{shell: 'set -u; echo $ZONE', environment: {ZONE: a}}", []),
        ("{shell: 'set -u; echo $ZONE', environment: '{{ settings }}'}", []),
        ("{shell: 'set -u; {% if a %}v=1;{% endif %} ls; {% if a %}echo $v{% endif %}'}", []),
        ("{template: {src: a.j2, dest: /opt/a.sh}}", ["shell-syntax-error"]),
        ("{copy: {src: a.sh, dest: /usr/bin/a, mode: u=rw}}, {command: a b}", ["not-executable"]),
        ("{script: a.sh}", ["unset-shell-variable"]),
        ("{script: a.sh one}", []),
        ("{command: 'bash {{ playbook_dir }}/b.sh', delegate_to: localhost}", ["missing-project-file"]),
        ("{command: ./b.sh}", []),
        (COPY % ", mode: '0644'" + ", {command: /opt/a.sh}", ["not-executable"]),
        (COPY % "" + ", {shell: /opt/a.sh}", ["not-executable"]),
        (COPY % ", mode: '0755'" + ", {command: /opt/a.sh}", []),
        (COPY % "" + ", {file: {path: /opt/a.sh, mode: u+x}}, {command: /opt/a.sh}", []),
    ],
)
def test_tasks(tmp_path, tasks, rules):
    files = {"site.yml": f"- hosts: all\n  tasks: [{tasks}]\n", "a.sh": "#!/bin/sh\nset -u\necho $1\n"}
    files["a.j2"] = "#!/bin/sh\n{% if a %}\nls\n{% endif %}\nif true; then\nls\n"
    assert [each.rule for each in found(tmp_path, files, "site.yml")] == rules


@pytest.mark.parametrize(
    ("script", "files", "rules"),
    [
        ("set -u; echo $ZONE", {}, ["unset-shell-variable"]),
        ("set -u; echo $ZONE", {".env": "ZONE=a\n"}, []),
        ("kubectl apply -f crds/a.yaml", {}, ["missing-project-file"]),
        ("kubectl apply -f crds/a.yaml", {"crds/a.yaml": ""}, []),
        ("kubectl apply -f crds/a.yaml", {".gitignore": "/crds/\n"}, []),
        ("./tools/a.sh", {"tools/a.sh": "echo a\n"}, ["not-executable"]),
    ],
)
@pytest.mark.posix
def test_helmsman_hooks(tmp_path, script, files, rules):
    files = {"helmsman.yaml": DSF, "hooks/pre.sh": f"#!/bin/bash\n{script}\n", **files}
    assert [each.rule for each in found(tmp_path, files)] == rules


FUYAO = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-all-config, namespace: user-system}
data:
  config.json: '{"scripts": [{"scriptName": "a.sh", "order": 1, "params": {"ZONE": "a"}}]}'
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a.sh, namespace: user-system, labels: {bke.preprocess.script: "true"}}
data:
  a.sh: |
    set -u
    echo ${ZONE}
    %s
"""


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("echo $REGION", ["unset-shell-variable"]),
        ('[ -z "${REGION}" ] && exit', ["unset-shell-variable"]),
        ("echo ${REGION} $ZONE $1; ./b.sh", []),
        ("done", ["shell-syntax-error"]),
    ],
)
def test_openfuyao_scripts(tmp_path, line, rules):
    findings = found(tmp_path, {"scripts.yaml": FUYAO % line})
    assert [(each.rule, each.span.line) for each in findings] == [(rule, 14) for rule in rules]


@pytest.mark.parametrize(("mode", "rules"), [("+x", []), ("-x", ["not-executable"])])
def test_git_has_the_mode_where_the_file_system_does_not(tmp_path, mode, rules):
    write(tmp_path, {"a.sh": "echo a\n"})
    for command in (["init", "-q"], ["config", "core.fileMode", "false"], ["add", f"--chmod={mode}", "a.sh"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    (tmp_path / "a.sh").chmod(0o644 if mode == "+x" else 0o755)
    assert [each.rule for each in in_script(tmp_path, "./a.sh")] == rules


def mutants():
    """The sound script without each line, each word and each special character in turn."""
    lines, words = SOUND.split("\n"), SOUND.split(" ")
    yield from ("\n".join(lines[:at] + lines[at + 1 :]) for at in range(len(lines)))
    yield from (" ".join(words[:at] + words[at + 1 :]) for at in range(len(words)))
    yield from (SOUND[:at] + SOUND[at + 1 :] for at, each in enumerate(SOUND) if each in "\"'(){};|&\n")


@pytest.mark.node
def test_real_shells_agree_on_what_parses(tmp_path):
    texts = [SOUND, *mutants()]
    write(tmp_path, {f"{index:04}": text for index, text in enumerate(texts)})
    judge = "for f in /opt/texts/*; do bash -n $f 2>/dev/null; b=$?; dash -n $f 2>/dev/null; echo $b $?; done"
    with SandboxDriver().node(NodeSpec(), print) as node:
        node.put(tmp_path, "/opt/texts")
        verdicts = [line.split() for line in node.run(["sh", "-c", judge], timeout=300).stdout.decode().splitlines()]
    refused = 0
    for text, (bash, dash) in zip(texts, verdicts, strict=True):
        is_refused = any(fault.kind == "syntax" for fault in faults(text))
        assert is_refused == (bash != "0"), text
        refused += is_refused and dash != "0"
    assert refused > len(texts) / 3
