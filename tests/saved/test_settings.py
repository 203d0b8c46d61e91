"""The configuration, values files and the baseline."""

import pytest

from hookcheck.config import find_config
from hookcheck.model.errors import UsageError
from saved_projects import SAMPLES, SAVINGS, lay_out, report_of
from trees import write

UNICODE = [saving for saving in SAVINGS if saving != "latin-1"]
CASE = '[[case]] \n\tpath = "mon été"\t# é\n\tvalues = "values.yml"\n\treset = "reset.json"\n'
FILES = {
    "hookcheck.toml": CASE,
    "pyproject.toml": CASE.replace("[[", "[[tool.hookcheck."),
    "values.yml": "---\n---\n# notes\ntext: |\n  é\nlast: 1  \n---\n",
    "reset.json": '{\n\t"text": "é"\n}\n',
}


def configured(root, name, saving):
    files = {**FILES, name: SAVINGS[saving](FILES[name]), "mon été/file": ""}
    if name == "pyproject.toml":
        del files["hookcheck.toml"]
    return find_config(write(root, files))


@pytest.mark.parametrize("saving", UNICODE)
@pytest.mark.parametrize("name", FILES)
def test_settings_are_read_alike(tmp_path, name, saving):
    (case,) = configured(tmp_path, name, saving).cases
    assert (case.path.name, case.values, case.reset) == ("mon été", {"text": "é\n", "last": 1}, {"text": "é"})


@pytest.mark.parametrize(
    ("name", "line"), [("hookcheck.toml", 2), ("pyproject.toml", 2), ("values.yml", 5), ("reset.json", 2)]
)
def test_latin_1_is_refused_rather_than_misread(tmp_path, name, line):
    with pytest.raises(UsageError, match=f"{name}:{line}: the byte 0xE9 is not UTF-8"):
        configured(tmp_path, name, "latin-1")


def test_a_second_document_of_values_is_not_dropped(tmp_path):
    write(tmp_path, {**FILES, "values.yml": "a: 1\n---\nb: 2\n", "mon été/file": ""})
    with pytest.raises(UsageError, match="holds more than one YAML document"):
        find_config(tmp_path)


def test_a_configuration_behind_a_link(tmp_path):
    write(tmp_path, {"shared/base.toml": 'kubernetes_version = "1.30"\n', "project/file": ""})
    (tmp_path / "project/hookcheck.toml").symlink_to("../shared/base.toml")
    assert find_config(tmp_path / "project").kubernetes_version == "1.30"
    (tmp_path / "shared/base.toml").unlink()
    with pytest.raises(UsageError, match=r"hookcheck\.toml: not a regular file"):
        find_config(tmp_path / "project")


@pytest.mark.parametrize("saving", ["crlf", "bom", "powershell", "no-final-newline"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_baseline_outlasts_saving_it_and_the_code(tmp_path, kind, saving):
    sample, baseline = SAMPLES[kind], tmp_path / "ligne de départ.json"
    report_of(lay_out(tmp_path, sample), sample, baseline=baseline, writes_baseline=True)
    baseline.write_bytes(SAVINGS[saving](baseline.read_text(encoding="utf-8")))
    lay_out(tmp_path, sample, {name: SAVINGS[saving](text) for name, text in sample.files.items()})
    report = report_of(tmp_path, sample, baseline=baseline)
    assert {each.rule for each in report.findings} <= {"wrong-encoding", "crlf-in-script"}
    assert {each.finding.rule for each in report.waived if each.by == "baseline"} == {
        rule for rule, *_ in sample.faults
    }
