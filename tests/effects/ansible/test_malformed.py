import pytest

from trees import module, places, report_on, write


@pytest.mark.parametrize(
    ("task", "rules"),
    [
        ("- 5", ["syntax-error"]),
        ("- block: 3", ["syntax-error"]),
        ("- shell:", ["invalid-option", "not-analysed"]),
        ("- name: x", ["not-analysed", "unknown-keyword"]),
    ],
)
def test_a_malformed_task_is_not_taken_for_clean(tmp_path, task, rules):
    report = report_on(write(tmp_path, module("demo", task)))
    assert places(tmp_path, report.findings) == [(rule, "demo/main.yaml:3") for rule in rules]
