"""Comments, baselines, the choice of rules and the reports behave alike in each format."""

import json
from textwrap import indent

import pytest

from hookcheck.cli import main
from trees import module, play, write

RULE = "forbidden-service-restart"
RESTART = "systemctl restart containerd"
IGNORE = f"# hookcheck: ignore[{RULE}] the node is drained"
WRITE, USE = "--write-baseline=base.json", "--baseline=base.json"
FUYAO = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: preprocess-all-config, namespace: user-system}
data:
  config.json: '{"scripts": [{"scriptName": "a.sh", "order": 1}]}'
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a.sh, namespace: user-system, labels: {bke.preprocess.script: "true"}}
data:
  a.sh: |
    #!/bin/sh
"""


def tasks(lines):
    return "".join(f"{line}\n" if line[0] == "#" else f"- ansible.builtin.command: {line}\n" for line in lines)


def script(lines):
    return "".join(f"{line}\n" for line in lines)


def apps(lines, opening, app):
    """An app for each line. Its name follows from its command, so that the others keep theirs."""
    text = opening
    for index, line in enumerate(lines):
        if line[0] != "#":
            name = f"{line.split()[-1]}{lines[:index].count(line)}"
            text += app.format(name=name, remark=lines[index - 1] if lines[index - 1][0] == "#" else "", line=line)
    return text


FORMATS = {
    "day2": lambda lines: module("m", tasks(lines)),
    "ansible": lambda lines: {"site.yml": play(tasks(lines))},
    "kubeadm": lambda lines: {"kubeadm.plugins.d/os/post_run/a.yml": tasks(lines)},
    "shell": lambda lines: {"a.sh": "#!/bin/sh\n" + script(lines)},
    "openfuyao": lambda lines: {"maps.yaml": FUYAO + indent(script(lines), "    ")},
    "helmsman.yaml": lambda lines: {
        "dsf.yaml": apps(
            lines,
            "namespaces:\n  web: {}\nhelmRepos:\n  r: https://charts.example.test\napps:\n",
            "  {name}:\n    namespace: web\n    enabled: true\n    chart: r/c\n    version: 1.0.0\n"
            "    hooks:\n      {remark}\n      preInstall: {line}\n",
        )
    },
    "helmsman.toml": lambda lines: {
        "dsf.toml": apps(
            lines,
            '[namespaces.web]\n[helmRepos]\nr = "https://charts.example.test"\n',
            '[apps.{name}]\nnamespace = "web"\nenabled = true\nchart = "r/c"\nversion = "1.0.0"\n'
            '[apps.{name}.hooks]\n{remark}\npreInstall = "{line}"\n',
        )
    },
}


@pytest.fixture(params=FORMATS)
def lint(request, tmp_path, monkeypatch, capsys):
    def lint(lines, *arguments):
        monkeypatch.chdir(write(tmp_path, {".git/HEAD": ""} | FORMATS[request.param](lines)))
        code = main(["lint", "--format=json", *arguments, *(["a.sh"] if request.param == "shell" else [])])
        report = json.loads(capsys.readouterr().out)
        assert [bundle["format"] for bundle in report["bundles"]] == [request.param.split(".")[0]]
        return report | {"code": code}

    return lint


def rules(findings):
    return sorted(each["rule"] for each in findings if each["rule"] == RULE or each["rule"].endswith("-suppression"))


@pytest.mark.parametrize(
    ("lines", "standing", "waived"),
    [
        ([IGNORE, RESTART, "date", RESTART], [RULE], [RULE]),
        ([f"# hookcheck: ignore[{RULE}]", RESTART], ["unexplained-suppression"], [RULE]),
        (["# hookcheck: ignore[no-such-rule] why", RESTART], [RULE, "unknown-suppression"], []),
        ([IGNORE, "date", RESTART], [RULE, "unused-suppression"], []),
    ],
)
def test_comments(lint, lines, standing, waived):
    report = lint(lines)
    assert (rules(report["findings"]), rules(report["waived"])) == (standing, waived)


@pytest.mark.parametrize(
    ("lines", "new"),
    [(["id", "# note", "date", RESTART], 0), ([RESTART, "date", RESTART], 1), (["systemctl restart kubelet"], 1)],
)
def test_baselines(lint, lines, new):
    assert lint([RESTART], WRITE)["code"] == 0
    report = lint(lines, USE, "--select=forbidden-*")
    assert (report["code"], rules(report["findings"])) == (new, [RULE] * new)


def test_a_deselected_rule_is_counted(lint):
    report = lint([RESTART], "--select=forbidden-*", f"--ignore={RULE}")
    assert (report["code"], report["findings"]) == (0, [])
    assert RULE in report["left_out"]["rules"]
    assert report["left_out"]["findings"] > 0


def test_each_report_names_the_finding(lint, tmp_path):
    names = ("text", "sarif", "github", "gitlab", "junit", "markdown")
    report = lint([RESTART], f"--select={RULE}", *(f"--format={name}=out/{name}" for name in names))
    [finding] = report["findings"]
    assert report["code"] == 1
    for name in names:
        text = (tmp_path / "out" / name).read_text()
        assert RULE in text
        assert finding["path"] in text
