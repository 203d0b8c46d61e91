"""Each file of each format, in each encoding: the clean file's findings, and one more where the platform chokes."""

import pytest

from saved_projects import DSF_YAML, HOOK_FILE, REBOOT, SAMPLES, SAVINGS, Sample, faults_in, lay_out, report_of

# The files whose readers refuse UTF-16, and those whose readers refuse Latin-1, with the place of the first accent.
ANSIBLE = {
    "main.yaml": (1, 17),
    "vars.yaml": (1, 3),
    "steps.yaml": (1, 12),
    "job.j2": (1, 3),
    HOOK_FILE: (1, 12),
    "roles/os/tasks/main.yaml": (1, 12),
}
NOT_LATIN_1 = {**ANSIBLE, "metadata.yaml": (1, 15), "dsf.yaml": (9, 32), "dsf.toml": (7, 31)}
REFUSED = {
    ("run.sh", "crlf"): ("crlf-in-script", 1, 10),
    **{(name, "bom"): ("wrong-encoding", 1, 1) for name in ("run.sh", "schema.json")},
    **{(name, "powershell"): ("wrong-encoding", 1, 1) for name in (*ANSIBLE, "run.sh", "schema.json", "dsf.toml")},
    **{(name, "latin-1"): ("wrong-encoding", *place) for name, place in NOT_LATIN_1.items()},
}
EACH_FILE = [(kind, name) for kind, sample in SAMPLES.items() for name in sample.files]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(("kind", "name"), EACH_FILE)
def test_one_file_saved_another_way(tmp_path, kind, name, saving):
    sample = SAMPLES[kind]
    expected = set(sample.faults)
    if refusal := REFUSED.get((name, saving)):
        expected.add((refusal[0], name, *refusal[1:]))
    lay_out(tmp_path, sample, {name: SAVINGS[saving](sample.files[name])})
    assert faults_in(tmp_path, sample) == sorted(expected)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("#!/bin/sh\ntrue\r\n", [("error", 2, 5)]),
        ("#!/bin/sh\n# pasted\r\ntrue\n", []),
        ("#!/bin/sh\ntr -d '\r'\n", []),
        ("#!/bin/sh\ncat <<END\nHost: a\r\nEND\n", [("warning", 3, 8)]),
        ("#!/usr/bin/python3\r\npass\r\n", [("error", 1, 19)]),
        ("#!/usr/bin/python3\npass\r\n", []),
    ],
)
def test_carriage_returns_count_only_where_they_break_a_script(tmp_path, script, expected):
    sample = SAMPLES["ansible"]
    findings = report_of(lay_out(tmp_path, sample, {"run.sh": script}), sample).findings
    found = [(each.severity, each.span.line, each.span.column) for each in findings if each.rule == "crlf-in-script"]
    assert found == expected


@pytest.mark.parametrize("script", [b"\xef\xbb\xbftrue\n", b"true\r\n", b"#!/bin/sh\r\nexit\n\0payload"])
def test_a_helmsman_script_is_unrunnable_if_no_other_finding_explains_its_shebang(tmp_path, script):
    sample = SAMPLES["helmsman-yaml"]
    faults = faults_in(lay_out(tmp_path, sample, {"run.sh": script}), sample)
    assert ("unrunnable-hook-script", "dsf.yaml", 9, 25) in faults


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("kind", "name"), [("helmsman-yaml", "dsf.yaml"), ("helmsman-toml", "dsf.toml"), ("openfuyao", "maps.yaml")]
)
def test_utf16_without_a_mark_hides_no_bundle_silently(tmp_path, kind, name, encoding):
    sample = SAMPLES[kind]
    lay_out(tmp_path, sample, {name: f"# 创建\n{sample.files[name]}".encode(encoding)})
    assert ("wrong-encoding", name, 1, 1) in faults_in(tmp_path, sample)


WITH_VARIABLE = DSF_YAML.replace("run.sh é, postInstall: job.yaml, preUpgrade: reboot", "$SAVED_VERB")


@pytest.mark.parametrize("saving", SAVINGS)
def test_an_env_file_sets_its_variables(tmp_path, saving):
    sample = Sample({"dsf.yaml": WITH_VARIABLE}, set())
    lay_out(tmp_path, sample, {".env": SAVINGS[saving]("SAVED_VERB=true\t\n# é\n")})
    assert "unset-variable" not in [rule for rule, *_ in faults_in(tmp_path, sample)]
    (tmp_path / ".env").unlink()
    assert ("unset-variable", "dsf.yaml", 9, 25) in faults_in(tmp_path, sample)


def test_helmsman_substitutes_nothing_in_utf16(tmp_path):
    sample = Sample({"dsf.yaml": WITH_VARIABLE.encode("utf-16"), ".env": "SAVED_VERB=true\n"}, set())
    assert ("wrong-encoding", "dsf.yaml", 9, 25) in faults_in(lay_out(tmp_path, sample), sample)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_columns_count_characters(tmp_path, newline):
    lines = ["# 创建 🚀", "- hosts: all", "  tasks:", "    - shell: echo 创建 🚀 e\u0301; reboot"]
    sample = Sample({"site.yaml": newline.join(lines)}, set())
    assert faults_in(lay_out(tmp_path, sample), sample) == [(REBOOT, "site.yaml", 4, 28)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
@pytest.mark.parametrize(("kind", "name"), [each for each in EACH_FILE if not each[1].endswith(".env")])
def test_an_encoding_that_no_platform_reads_is_named(tmp_path, kind, name, encoding):
    sample = SAMPLES[kind]
    lay_out(tmp_path, sample, {name: sample.files[name].encode(encoding)})
    assert ("wrong-encoding", name, 1, 1) in faults_in(tmp_path, sample)
