"""The ways to write a fault, beyond the rules' own examples. `«old»new»` marks what a fix changes."""

import re
import subprocess
from pathlib import Path

import pytest

from hookcheck.lint.fixes import mend
from hookcheck.lint.options import LintOptions
from hookcheck.plugins import Plugins
from trees import write

PLUGINS = Plugins.load()
IDLE = "# hookcheck: ignore[forbidden-reboot] gone"
BASH = "#!/bin/bash\n"
JOB = (
    "apiVersion: batch/v1\nkind: Job\nmetadata: {name: a}\nspec:\n  template:\n    spec:\n      restartPolicy: Never\n"
)
JOB += "      containers: [{name: a, image: b}]\n"
APP = "{namespace: shop, enabled: true, chart: example/web, version: '1', hooks: {%s}}"
TOML = '[helmRepos]\nexample = "https://charts.example.com"\n[namespaces.shop]\n[apps.web]\nnamespace = "shop"\n'
TOML += 'enabled = true\nchart = "example/web"\nversion = "1"\n[apps.web.hooks]\n'
WAITS = "preInstall: job.yaml, successCondition: Complete, deleteOnSuccess: true, successTimeout: "
_CHANGE = re.compile(r"«(.*?)»(.*?)»", re.DOTALL)


def dsf(hooks, top=""):
    head = "helmRepos: {example: 'https://charts.example.com'}\nnamespaces: {shop: {}}\n"
    return {"helmsman.yaml": f"{head}{top}apps:\n  web: {APP % hooks}\n", "job.yaml": JOB}


def script(body, shebang=BASH):
    return {"hook.sh": f"{shebang}{body}\n"}


def site(tasks):
    return {"site.yml": f"- hosts: all\n  vars: {{greeting: hi}}\n  tasks:\n{tasks}\n"}


def manifest(fields):
    return script("kubectl apply -f a.yaml") | {"a.yaml": f"apiVersion: v1\nkind: Service\n{fields}\n"}


SAFE = {
    "key-in-flow": dsf("'«POSTINSTALL»postInstall»': kubectl get pods"),
    "key-given-twice": dsf("postinstall: kubectl get pods, postInstall: kubectl get jobs"),
    "key-in-anchor": dsf("<<: *shared", "x: &shared {«predelete»preDelete»: kubectl get pods}\n"),
    "timeout-quoted": dsf(WAITS + "'«90»90s»'"),
    "timeout-in-words": dsf(WAITS + "«5 minutes»5m»"),
    "timeout-fraction": dsf(WAITS + "«1.5»1.5s»"),
    "timeout-in-capitals": dsf(WAITS + "«90S»90s»"),
    "timeout-in-other-units": dsf(WAITS + "5d"),
    "timeout-alias": dsf(WAITS + "*seconds", "x: &seconds 90\n"),
    "timeout-variable": dsf(WAITS + "$WAIT") | {".env": "WAIT=90\n"},
    "toml": {
        "helmsman.toml": f'{TOML}«preinstall»preInstall» = "job.yaml"\nsuccessCondition = "Complete"\n'
        'deleteOnSuccess = true\nsuccessTimeout = «90»"90s"» # slow\n',
        "job.yaml": JOB,
    },
    "toml-set": {"helmsman.toml": f'{TOML}[apps.web.set]\nreplicas = «3»"3"»\n'},
    "octal-mode": script("kubectl apply -f a.yaml")
    | {"a.yaml": JOB + "      volumes: [{name: a, secret: {secretName: a, defaultMode: '400'}}]\n"},
    "labels": manifest('metadata: {name: a, labels: {a: «true»"true"», b: «1.10»"1.10"», c: «no»"no"»}}'),
    "port": manifest("metadata: {name: a}\nspec: {«Ports»ports»: [{port: «'80'»80»}]}"),
    "list-item": manifest('metadata: {name: a, finalizers: [«1»"1"»]}'),
    "label-in-here-document": script(
        "kubectl apply -f - <<EOF\napiVersion: v1\nkind: Namespace\nmetadata:\n"
        '  name: a\n  labels: {a: «true»"true"»}\nEOF'
    ),
    "pipefail-missing": script("set -euo«» pipefail»\nuname | tr a b"),
    "pipefail-glued": script("set «-euopipefail»-euo pipefail»"),
    "pipefail-misspelt": script("set -o «pipefial»pipefail» # strict"),
    "pipefail-and-head": script("set -eu pipefail\nuname | head -1"),
    "pipefail-and-quiet-grep": script("set -eu pipefail\nif uname | grep -q Linux; then :; fi"),
    "pipefail-after-grep": script("set -eu pipefail\nn=$(grep a /etc/hosts | wc -l)"),
    "pipefail-and-download": script("set -eu «pipefail»-o pipefail»\ncurl -f $1 | sudo tar -xC /opt || exit"),
    "pipefail-and-search": script("set -eu pipefail\nif kubectl get ns a | grep NotFound; then :; fi"),
    "pipefail-and-part": script("set -eu pipefail\ntr -dc a-z </dev/urandom | dd bs=1 count=16"),
    "pipefail-and-inline-script": script("set -eu pipefail\nuname | sudo sh -ec 'head -1'"),
    "pipefail-and-loop": script("set -eu pipefail\ngrep a /etc/hosts | while read -r a; do :; done"),
    "pipefail-and-expected-error": script("set -eu pipefail\nn=$(cat /etc/a 2>/dev/null \\\n | wc -l)"),
    "pipefail-and-no-table": script("set -eu pipefail\ncrontab -l | sort"),
    "pipefail-off": script("set +e «pipefail»+o pipefail»"),
    "pipefail-denied": script("set -eo nopipefail\nset -e no-pipefail\nset --nopipefail"),
    "pipefail-unnamed": script("set -ex -o"),
    "pipefail-in-shebang": script("uname | tr a b", "#!/usr/bin/env bash« »\nset »-euo pipefail\n"),
    "shebang-and-head": script("uname | head -1", "#!/bin/bash -euo pipefail\n"),
    "shebang-with-other-options": script("uname", "#!/bin/bash --login -e\n"),
    "pipefail-in-sh": script("set -eu pipefail", "#!/bin/sh\n"),
    "pipefail-in-folded": site(
        "    - shell: >\n        set -e «pipefail»-o pipefail»;\n        uname\n      args: {executable: /bin/bash}"
    ),
    "bash-beside-cmd": site("    - shell:\n        cmd: set -o pipefail«»\n        executable: /bin/bash»"),
    "bash-among-args": site(
        "    - shell: set -o pipefail\n      args:\n        chdir: /tmp«»\n        executable: /bin/bash»"
    ),
    "bash-in-flow-args": site("    - shell: set -o pipefail\n      args: { chdir: '/'«», executable: /bin/bash» }"),
    "bash-in-flow-task": site("    - {shell: set -o pipefail, tags: [a]«», args: {executable: /bin/bash}»}"),
    "sh-by-choice": site("    - shell: set -o pipefail\n      args: {executable: /bin/sh}"),
    "bash-may-be-missing": site("    - shell: set -o pipefail\n      when: ansible_os_family == 'Alpine'"),
    "shell-in-inventory": site("    - shell: set -o pipefail") | {"hosts": "a ansible_shell_executable=/opt/sh\n"},
    "shell-in-settings": site("    - shell: set -o pipefail") | {"ansible.cfg": "[defaults]\nexecutable=/opt/bash\n"},
    "comment-misplaced": script(f"uname\n{IDLE}\n\nreboot"),
    "comment-beside-a-used-one": script(f"uname«  {IDLE}»»\nreboot {IDLE}"),
    "comment-before-prose": script(f"uname «{IDLE}  »»# see #12"),
    "comment-with-number": script("uname« # hookcheck: ignore[forbidden-reboot] # see #12»»"),
    "comment-above-shebang": script("uname", f"{IDLE}\n{BASH}"),
    "comment-ends-a-block": site(f"    - shell: |\n        uname\n      {IDLE}\n        # note\n      tags: a"),
    "comment-above-another": script(f"«{IDLE}\n»»# note\nuname"),
    "comment-beside": script(f"uname«  {IDLE}»»"),
    "comment-at-the-end": {"hook.sh": f"{BASH}uname\n«{IDLE}»»"},
    "comment-after-another": site(f"    - ping: # noqa: fqcn« {IDLE}»»"),
    "comment-before-another": site(f"    - ping: «{IDLE} »»# noqa: fqcn"),
    "comment-after-dash": site(f"    -« {IDLE}»»\n      ping:"),
    "comment-in-block": site(f"    - shell: |\n«        {IDLE}\n»»        uname"),
    "comment-ends-a-command": script(f"uname \\\n{IDLE}\nuname"),
    "comment-on-unknown-code": script(f"/opt/agent/setup {IDLE}"),
    "comment-first-id": script("reboot # hookcheck: ignore[«not-idempotent, »»forbidden-reboot] why"),
    "comment-all-ids": script("uname« # hookcheck: ignore[not-idempotent forbidden-reboot] why»»"),
    "comment-other-linter": script("uname # hookcheck: ignore[«not-idempotent,»»shellcheck/SC2086] why"),
}
UNSAFE = {
    "pipefail-and-head": script("set -eu «pipefail»-o pipefail»\nuname | head -1"),
    "comment-misplaced": script(f"uname\n«{IDLE}\n»»\nreboot"),
    "append-twice": script(
        "«»grep -qsxF b /etc/a || »echo b >> /etc/a\necho 'on=1' >> /etc/a\ncat >> /etc/a <<EOF\n[c]\non=1\nEOF\n"
        "«»grep -qsxF on=1 /etc/b || »echo on=1 >> /etc/b"
    ),
    "append-in-two-tasks": site("    - shell: echo a b >> /etc/a\n    - shell: echo 'a b' | tee -a /etc/a"),
    "directory": script("sudo mkdir«» -p» /etc/agent"),
    "append-words": script("«»grep -qsxF 'a b' /etc/hosts || »echo a b >>/etc/hosts # note"),
    "append-tee": script('«»sudo grep -qsxF "a $1" /etc/hosts || »echo "a $1" | sudo tee -a /etc/hosts >/dev/null'),
    "append-after-then": script("if [ $1 ]; then «»grep -qsxF a /etc/hosts || »echo a >> /etc/hosts; fi"),
    "append-after-and": script("uname && # note\n  «»{ grep -qsxF a /etc/a || »echo a >> /etc/a«»; }»"),
    "append-before-and": script("«»grep -qsxF a /etc/a || »echo a >> /etc/a 2>/dev/null && uname"),
    "append-printf": script("«»grep -qsxF 'a b' /etc/a || »printf 'a b\\n' >> /etc/a"),
    "append-printf-twice": script("printf '%s\\n' a b >> /etc/a"),
    "append-here-document": site(
        "    - shell: |\n        «»grep -qsxF 'a = 1' /etc/a || »cat >> /etc/a <<EOF\n"
        "        [a]\n        a = 1\n        home = $HOME\n        word = {{ greeting }}\n        EOF"
    ),
    "append-only-variables": script("cat >> /etc/a <<EOF\n$HOME\nEOF"),
    "sh-by-choice": site("    - shell: set -o pipefail\n      args: {executable: /bin/«sh»bash»}"),
    "append-with-escapes": script("echo -e 'a\\nb' >> /etc/hosts"),
    "append-output": script('echo "$(uname)" >> /etc/hosts'),
    "append-in-quotes": site('    - shell: "«»grep -qsxF \\"a b\\" /etc/hosts || »echo \\"a b\\" >> /etc/hosts"'),
    "append-templated": site("    - shell: echo {{ greeting }} >> /etc/hosts"),
    "append-beside-template": site(
        "    - shell: |\n        echo {{ greeting }}\n        «»grep -qsxF a /etc/hosts || »echo a >> /etc/hosts"
    ),
    "variable-not-prose": site(
        "    - copy:\n        dest: /etc/motd\n"
        "        content: greetnig {{ «greetnig»greeting» ~ 'greetnig' }} {{ «greetnig»greeting» }}"
    ),
    "variable-in-template": site("    - template: {src: a.j2, dest: /etc/motd}")
    | {"templates/a.j2": "{# greetnig #}{% raw %}{{ greetnig }}{% endraw %}{% if «greetnig»greeting» %}a{% endif %}\n"},
    "fact-in-brackets": site("    - ping:\n      when: ansible_facts['«os_famly»os_family»'] == 'Debian'"),
    "filter-not-pipe": site("""    - debug: {msg: "a | lowr {{ [greeting] | map('«lowr»lower»') | list }}"}"""),
    "option-in-line": site("    - file: path=/etc/a «onwer»owner»=root state=«directroy»directory»"),
    "loop": site("    - debug: {var: item}\n      «with_item»with_items»: [a]"),
    "own-variable": dsf("preInstall: job.yaml")
    | {"deploy.sh": f"{BASH}helmsman --subst-env-values --apply -f helmsman.yaml\n"}
    | {"job.yaml": JOB.replace("image: b", "image: b, command: [sh, -c, 'N=1; echo «»$»$N «»$»${N}']")},
    "flag": dsf("") | {"deploy.sh": f"{BASH}helmsman «--aply»--apply» -f helmsman.yaml\n"},
}


def fixed(root, files, *, unsafe):
    write(root, {name: _CHANGE.sub(r"\1", content) for name, content in files.items()})
    paths = [Path(), *map(Path, {"hook.sh"} & files.keys())]
    project = PLUGINS.open_project(root, paths)
    return mend(paths, project, PLUGINS, LintOptions(), unsafe=unsafe)


@pytest.mark.parametrize(
    ("files", "unsafe"),
    [
        *(pytest.param(files, False, id=name) for name, files in SAFE.items()),
        *(pytest.param(files, True, id=f"unsafe-{name}") for name, files in UNSAFE.items()),
    ],
)
def test_exactly_the_marked_changes_are_made(tmp_path, files, unsafe):
    mending = fixed(tmp_path, files, unsafe=unsafe)
    wanted = {name: _CHANGE.sub(r"\2", content) for name, content in files.items() if "«" in content}
    assert {path.relative_to(tmp_path).as_posix(): new.decode() for path, new in mending.contents.items()} == wanted
    assert mending.left_out == ()
    assert wanted or mending.report.findings, "The case has no fault."


@pytest.mark.skipif(not Path("/bin/bash").exists(), reason="needs Bash")
def test_a_guarded_append_can_be_repeated(tmp_path):
    appends = (
        'echo "a  $1" >> lines\necho a b | tee -a lines\necho "c=\\"\\$\\"" >> lines\nprintf "%s\\n" d >> lines\n'
        'cat <<-EOF | tee -a lines\n\te f\n\t$1\n\tEOF\ntee -a lines <<"EOF" >/dev/null\n  g\nEOF\n'
        "test -d absent && echo h >> lines\ntest -f lines && echo i >> lines"
    )
    [guarded] = fixed(tmp_path, script(appends), unsafe=True).contents.values()
    for _ in range(2):
        subprocess.run(["/bin/bash", "-ec", guarded, "hook", "[.*"], cwd=tmp_path, check=True)
    assert (tmp_path / "lines").read_text() == 'a  [.*\na b\nc="$"\nd\ne f\n[.*\n  g\ni\n'
