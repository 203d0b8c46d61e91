import json
from pathlib import Path

import pytest

from hookcheck.model.source import FileText, Span
from hookcheck.syntax import json as json_syntax
from hookcheck.syntax import toml, yaml
from trees import module


def covered(text, line, column, end_line, end_column):
    if end_line is None:
        return None
    lines = text.split("\n")[line - 1 : end_line]
    lines[-1] = lines[-1][: end_column - 1]
    return "\n".join(lines)[column - 1 :]


def text_at(text, span):
    return span.end and covered(text, span.line, span.column, span.end.line, span.end.column)


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        ("- shell: echo é; reboot -f; echo b", "reboot -f"),
        ("- shell: reboot > /dev/null # why", "reboot > /dev/null"),
        ('- shell: "reboot \\"-f\\""', 'reboot \\"-f\\"'),
        ("- shell: 'reboot ''-f'''", "reboot ''-f''"),
        ("- shell: reboot {{ '-f' }}; true", "reboot {{ '-f' }}"),
        ("- shell: true; reboot {{ '-f' }}", None),
        ("- shell: |\n    sh <<E\n    reboot -f\n    E", "reboot -f"),
        ("- shell: echo $(reboot -f)", "reboot -f"),
        ("- reboot: {msg: a}  # why\n\n# next\n- ping:", "reboot: {msg: a}"),
        ("- {debug: &a {msg: a}}\n- reboot: *a", None),
    ],
)
def test_a_finding_covers_its_command_or_task(run, tasks, expected):
    files = module("m", tasks)
    findings = json.loads(run(files, "--format", "json")[1])["findings"]
    [found] = [each for each in findings if each["rule"] == "forbidden-reboot"]
    place = (found[key] for key in ("line", "column", "end_line", "end_column"))
    assert covered(files[found["path"]], *place) == expected


@pytest.mark.parametrize(
    ("load", "text", "key", "inner"),
    [
        (lambda text: yaml.load_all(text)[0], "a:\n  bb: [x, 'y z'] # c\n# d\ne: 1.5\n", "bb", "bb: [x, 'y z']"),
        (json_syntax.load, '{"a": {"bb": ["x", "y z"] }, "e": 1.5}', '"bb"', '{"bb": ["x", "y z"] }'),
        (toml.load, "e = 1.5\n[a]\nbb = ['x', 'y z'] # c\n# d\n", "bb", "[a]\nbb = ['x', 'y z']"),
    ],
    ids=["yaml", "json", "toml"],
)
def test_keys_and_values_know_their_ends(load, text, key, inner):
    document = load(FileText(text, Path("file")))
    assert text_at(text, document.value_span("a")) == text_at(text, document["a"].span) == inner
    assert text_at(text, document.value_span("e")) == "1.5"
    assert text_at(text, document["a"].key_span("bb")) == key
    assert text_at(text, document["a"]["bb"].item_span(1))[1:-1] == "y z"


def test_an_end_takes_no_part_in_equality():
    assert len({Span(Path("a")), Span(Path("a"), end=Span(Path("a"), 2))}) == 1


@pytest.mark.parametrize(
    ("command", "end", "github", "gitlab"),
    [
        ("reboot -f", (2, 10), "endLine=2,endColumn=10", {"begin": 2}),
        ("reboot \\\n -f", (3, 4), "endLine=3", {"begin": 2, "end": 3}),
    ],
)
def test_code_hosts_get_the_range(reports, command, end, github, gitlab):
    _, texts = reports({"a.sh": f"#!/bin/sh\n{command}\n"}, "a.sh", "--select", "forbidden-reboot")
    [result] = json.loads(texts["sarif"])["runs"][0]["results"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 2, "startColumn": 1, "endLine": end[0], "endColumn": end[1]}
    assert texts["github"].startswith(f"::error file=a.sh,line=2,col=1,{github},title=")
    assert json.loads(texts["gitlab"])[0]["location"]["lines"] == gitlab
