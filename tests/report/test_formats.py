import io
import json
import tarfile
import xml.etree.ElementTree as ET
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

from hookcheck.hookspecs import Terminal
from hookcheck.model.bundle import Bundle
from hookcheck.model.errors import PluginError
from hookcheck.model.finding import Finding, Severity
from hookcheck.model.report import Report, Waived
from hookcheck.model.source import Hop, Span
from hookcheck.plugins import Plugins
from hookcheck.project import Project
from trees import REBOOT, module, write

SCHEMA = json.loads((Path(__file__).parent / "sarif/sarif-schema-2.1.0.json").read_text())
FORMATS = ("text", "json", "sarif", "github", "gitlab", "junit", "markdown")
AS_WARNING = {"hookcheck.toml": '[severity]\nforbidden-reboot = "warning"\n'}
ALLOWED = {"hookcheck.toml": '[[allow]]\nrule = "forbidden-reboot"\npath = "m"\nreason = "it is drained"\n'}
INCLUDED = module("infra/a b", "- include_tasks: more.yaml") | {
    "infra/a b/more.yaml": "- shell: |\n    :\n    reboot\n"
}


def sarif_run(text):
    document = json.loads(text)
    jsonschema.validate(document, SCHEMA, format_checker=jsonschema.FormatChecker())
    return document["runs"][0]


def where(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def rendered(report, root, **terminal):
    plugins, project = Plugins.load(), Project.open(root)
    return {name: plugins.reporter(name).render(report, project, Terminal(**terminal)) for name in FORMATS}


@pytest.mark.parametrize(
    ("files", "arguments", "code"),
    [
        (module("m"), [], 0),
        (module("m", REBOOT), [], 1),
        (module("m", REBOOT) | AS_WARNING, [], 0),
        (module("m", REBOOT) | AS_WARNING, ["--strict"], 1),
        (module("m", REBOOT) | ALLOWED, ["--strict"], 0),
        ({}, [], 3),
    ],
)
def test_every_format_agrees_with_the_exit_code(run, files, arguments, code):
    results = {name: run(files, "--format", name, *arguments) for name in FORMATS}
    assert {result[0] for result in results.values()} == {code}
    junit = ET.fromstring(results["junit"][1])
    assert (junit.get("failures"), junit.get("errors")) == (str(int(code == 1)), str(int(code == 3)))
    assert results["markdown"][1].startswith(f"## hookcheck lint {'failed' if code else 'passed'}")
    assert sarif_run(results["sarif"][1])["invocations"][0]["executionSuccessful"] is (code != 3)


@pytest.mark.parametrize("cwd", [".", "infra", "infra/a b"])
def test_code_hosts_get_paths_from_the_top_of_the_repository(reports, cwd):
    _, texts = reports(INCLUDED, cwd=cwd)
    assert texts["github"].startswith(
        "::error file=infra/a b/more.yaml,line=3,col=5,endLine=3,endColumn=11,title=forbidden-reboot::"
    )
    assert json.loads(texts["gitlab"])[0]["location"] == {"path": "infra/a b/more.yaml", "lines": {"begin": 3}}
    assert where(sarif_run(texts["sarif"])["results"][0]["locations"][0]) == ("infra/a%20b/more.yaml", 3)


def test_a_checkout_without_git_has_its_top_in_a_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("CI_PROJECT_DIR", str(tmp_path))
    path = write(tmp_path, {"sub/a.sh": "reboot\n"}) / "sub/a.sh"
    report = Report((Bundle(path, "shell"),), (Finding("r", Severity.ERROR, "m", "f", Span(path)),))
    assert json.loads(rendered(report, path.parent)["gitlab"])[0]["location"]["path"] == "sub/a.sh"


def test_a_member_of_an_archive_is_annotated_on_the_archive(reports):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in module(".", REBOOT).items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    _, texts = reports({"dist/demo-1.0.0.tgz": packed.getvalue()}, "demo-1.0.0.tgz", cwd="dist")
    assert "file=dist/demo-1.0.0.tgz,line=1,col=1,title=forbidden-reboot::In main.yaml:3 of" in texts["github"]
    assert json.loads(texts["gitlab"])[0]["location"]["path"] == "dist/demo-1.0.0.tgz"
    assert where(sarif_run(texts["sarif"])["results"][0]["locations"][0]) == ("dist/demo-1.0.0.tgz", 1)


def test_sarif_carries_help_and_the_trail(reports):
    run = sarif_run(reports(INCLUDED)[1]["sarif"])
    (result,) = run["results"]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == "forbidden-reboot"
    assert Plugins.load().rule("forbidden-reboot").remedy in rule["help"]["markdown"]
    trail = [where(step["location"]) for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    assert trail[-2:] == [("infra/a%20b/main.yaml", 3), ("infra/a%20b/more.yaml", 3)]
    assert list(map(where, result["relatedLocations"])) == trail[:-1]


def test_fingerprints_tell_twins_apart_and_survive_moved_lines(reports):
    def fingerprints(tasks):
        texts = reports(module("m", tasks))[1]
        results = sarif_run(texts["sarif"])["results"]
        return [
            {result["partialFingerprints"]["hookcheck/v1"] for result in results},
            {issue["fingerprint"] for issue in json.loads(texts["gitlab"])},
            {finding["fingerprint"] for finding in json.loads(texts["json"])["findings"]},
        ]

    before = fingerprints(REBOOT * 2)
    assert list(map(len, before)) == [2, 2, 2]
    assert fingerprints("# A comment.\n" + REBOOT * 2) == before


def test_waived_findings_are_counted_and_listed_on_request(reports):
    _, texts = reports(module("m", REBOOT) | ALLOWED)
    assert "1 waived (1 by the configuration)" in texts["text"]
    assert json.loads(texts["gitlab"]) == []
    (result,) = sarif_run(texts["sarif"])["results"]
    assert result["level"] == "note"
    assert result["suppressions"] == [{"kind": "external", "status": "accepted", "justification": "it is drained"}]
    _, listed = reports({}, "--show-waived")
    for name in ("text", "github", "junit", "markdown"):
        assert "it is drained" not in texts[name]
        assert "it is drained" in listed[name]


def test_the_summary_tells_of_deselected_rules_and_the_baseline(run):
    assert "Left out 1 finding of 1 deselected rule." in run(module("m", REBOOT), "--ignore", "forbidden-reboot")[1]
    assert "Recorded 1 finding in b.json." in run({}, "--write-baseline", "b.json")[1]
    assert "1 waived (1 by the baseline)" in run({}, "--baseline", "b.json")[1]
    assert "b.json records 1 finding no longer found" in run(module("m"), "--baseline", "b.json")[1]
    assert json.loads(run({}, "--baseline", "b.json", "--format", "json")[1])["baseline"]["stale"] == 1


def test_junit_has_a_case_for_each_bundle(reports):
    shared = module("a", "- include_tasks: ../shared/t.yaml") | {"shared/t.yaml": REBOOT}
    cases = ET.fromstring(reports(shared | module("b"), "a", "b")[1]["junit"]).iter("testcase")
    assert {case.get("name"): case.find("failure") is not None for case in cases} == {"a": True, "b": False}


def test_an_internal_failure_shows_in_every_format(tmp_path):
    texts = rendered(Report((Bundle(tmp_path, "day2"),), (), failures=(PluginError("acme broke"),)), tmp_path)
    assert "1 internal failure" in texts.pop("text")
    assert all("acme broke" in text for text in texts.values())
    assert sarif_run(texts["sarif"])["invocations"][0]["executionSuccessful"] is False
    assert ET.fromstring(texts["junit"]).get("errors") == "1"


def test_no_touched_bundle_is_a_pass_that_says_so(tmp_path):
    texts = rendered(Report((), (), untouched=3), tmp_path)
    assert texts["text"] == texts["github"] == "No change touches a bundle. Left out 3 untouched bundles.\n"
    assert json.loads(texts["json"])["summary"]["untouched"] == 3
    assert ET.fromstring(texts["junit"]).get("errors") == "0"
    assert sarif_run(texts["sarif"])["invocations"][0]["executionSuccessful"]


def test_markdown_fits_a_comment_and_keeps_the_errors(tmp_path):
    notes = [Finding("r", Severity.NOTE, "word " * 50, "f", Span(tmp_path / "a", line)) for line in range(1, 999)]
    error = Finding("grave", Severity.ERROR, "word " * 50, "f", Span(tmp_path / "z"))
    text = rendered(Report((Bundle(tmp_path, "day2"),), (*notes, error)), tmp_path)["markdown"]
    assert len(text) < 65_536
    assert "`grave`" in text
    assert "more, which" in text


HOSTILE = (
    "::stop-commands::x\n::error::x\r::error::y ##[error]z %0A a,b \x1b]0;t\x07\x9b2J\x00 \u202e\u2028\uffff\udcff"
    ' <script>]]></a>&amp;" ![i](http://h/i) www.h.org *b* `c` `` <img src=x> ``` | \\`<b>` \n# h'
)


@pytest.mark.posix
def test_hostile_text_stays_text_in_every_format(tmp_path):
    span = Span(tmp_path / "a,b: 100%\n\x1b[2J`<i>\udcff.sh")
    finding = Finding("r", Severity.ERROR, HOSTILE, HOSTILE, span, (Hop(span, HOSTILE),), fingerprint="f")
    waived, failures = (Waived(finding, "comment", HOSTILE),), (PluginError(HOSTILE),)
    report = Report((Bundle(span.path, "shell"),), (finding,), waived, failures=failures)
    texts = rendered(report, tmp_path, show_waived=True, width=30)

    for text in texts.values():
        assert text.replace("\n", "").isprintable()
    assert not [line for line in texts["text"].splitlines() if line.lstrip().startswith("::") or "##[" in line]
    assert json.loads(texts["json"])["findings"][0]["message"] == HOSTILE

    commands = texts["github"].splitlines()[:-1]
    assert [line.split()[0] for line in commands] == ["::error", "::error", "::notice"]
    properties, _, message = commands[1].removeprefix("::error ").partition("::")
    assert [each.partition("=")[0] for each in properties.split(",")] == ["file", "line", "col", "title"]
    assert properties.startswith("file=a%2Cb%3A 100%25%0A")
    assert "%250A" in message

    result = sarif_run(texts["sarif"])["results"][0]
    assert where(result["locations"][0])[0] == "a%2Cb%3A%20100%25%0A%1B%5B2J%60%3Ci%3E%FF.sh"
    assert "\\[i\\](http" in result["message"]["text"]

    junit = ET.fromstring(texts["junit"])
    assert "<script>]]></a>&amp;" in junit.find(".//failure").text
    assert junit.find(".//script") is None

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for text, own in ((texts["markdown"], 3), (json.loads(texts["gitlab"])[0]["content"]["body"], 0)):
        blocks = parser.parse(text)
        inline = {token.type for block in blocks for token in block.children or ()}
        assert inline <= {"text", "code_inline", "strong_open", "strong_close"}
        assert sum(block.type == "heading_open" for block in blocks) == own + bool(own)


@pytest.mark.posix
def test_hostile_text_stays_text_in_plans_and_errors(run):
    name = 'a\x1b[2J\u202e"]<b>##[error]\n::error::x'
    for arguments in ([], ["--format", "mermaid"], ["missing" + name]):
        _, out, err = run(module(name), *arguments, command="plan")
        lines = (out + err).split("\n")
        assert "2J" in out + err
        assert all(line.isprintable() and not line.startswith("::") and "##[" not in line for line in lines)
    assert "<b>" not in run({}, "--format", "mermaid", command="plan")[1]


def test_sarif_doubles_each_brace_and_leaves_the_line_hash_to_github(reports):
    texts = reports(module("m", "- shell: echo a >> '/etc/{a}{0}}'"))[1]
    (finding,), (result,) = json.loads(texts["json"])["findings"], sarif_run(texts["sarif"])["results"]
    assert "{a}{0}}" in finding["message"]
    assert result["message"]["text"].format().startswith(finding["message"])
    assert list(result["partialFingerprints"]) == ["hookcheck/v1"]
