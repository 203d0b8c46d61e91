"""Every sample project gives the findings in its findings.txt."""

import shutil
from pathlib import Path

import pytest

from trees import programs_of, report_on, with_helm_if_asked

FIXTURES = Path(__file__).parents[2] / "fixtures"
SAMPLES = sorted(path.parent for path in FIXTURES.glob("*/*/*/findings.txt"))


def test_each_format_has_a_good_and_a_bad_sample():
    formats = ("ansible", "day2", "helm", "helmsman", "kubeadm", "manifests", "openfuyao")
    assert {sample.parts[-3:-1] for sample in SAMPLES} == {(name, kind) for name in formats for kind in ("good", "bad")}


def test_every_fixture_says_what_it_expects():
    projects = {path for kind in ("good", "bad") for path in FIXTURES.glob(f"*/{kind}/*/")}
    assert projects == {*SAMPLES, *(path.parent for path in FIXTURES.glob("*/*/*/expected.yaml"))}


@pytest.mark.parametrize(
    "sample", [with_helm_if_asked(each, each, each.relative_to(FIXTURES).as_posix()) for each in SAMPLES]
)
def test_sample(sample, tmp_path):
    root = shutil.copytree(sample, tmp_path / "project", symlinks=True)

    report = report_on(root, asked_with=programs_of(root))

    found = [
        f"{each.span.path.relative_to(root).as_posix()}:{each.span.line}:{each.span.column}: "
        f"{each.severity} [{each.rule}] {each.message}"
        for each in report.findings
    ]
    assert found == (sample / "findings.txt").read_text(encoding="utf-8").splitlines()
    assert sample.parts[-3] in {bundle.format for bundle in report.bundles}
    assert report.failed() == (sample.parent.name == "bad")
    assert not report.failures
