from pathlib import Path

import pytest

from hookcheck.model.source import FileText
from hookcheck.syntax import json, yaml
from hookcheck.syntax.data import ParseError


def source(text):
    return FileText(text, Path("file"))


def position(span):
    return span.line, span.column


def written_at(text, word):
    return position(source(text).span(text.rindex(word)))


def found_at(value, word):
    return position(value.span(value.rindex(word)))


@pytest.mark.parametrize(
    "text",
    [
        "k: echo reboot",
        "k: echo a\n  && reboot",
        "k: 'it''s; reboot'",
        'k: "echo \\"r\\"\\n\\treboot"',
        'k: "\\x72\\u0072\\U00000072 reboot"',
        'k: "\\e[0m \\\\n \\\n  reboot"',
        'k: "\\e reboot"',
        "k: |\n  echo re\n\n  reboot\n",
        "k: |2-  # reboot\n    reboot\n",
        "k: >\n  echo\n  and\n\n    reboot\n",
        "k: &r !unsafe reboot",
        "a: &r |\n  reboot\nk: *r\n",
        "a: &r {k: 'reboot'}\n<<: *r\n",
        "é: 日本😀\nk: é😀 reboot",
        "a: 1\r\nk: |\r\n  echo\r\n  reboot\r\n",
        "{k: 'x reboot'}",
    ],
)
def test_a_word_in_a_yaml_scalar_points_at_its_source(text):
    (document,) = yaml.load_all(source(text))
    assert found_at(document["k"], "reboot") == written_at(text, "reboot")


@pytest.mark.parametrize(
    "text",
    ['{"k": "reboot"}', '{\n "a": [1, {}],\n "k": "\\"r\\"\\n\\u00e9\\/ reboot"}', '{"k": "\\ud83d\\ude00 reboot"}'],
)
def test_a_word_in_a_json_string_points_at_its_source(text):
    assert found_at(json.load(source(text))["k"], "reboot") == written_at(text, "reboot")


def test_positions_survive_json_inside_yaml():
    text = 'data:\n  config: |\n    {"steps": [\n      {"run": "sync\\nreboot"}]}\n'
    config = json.load(yaml.load_all(source(text))[0]["data"]["config"])
    assert found_at(config["steps"][0]["run"], "reboot") == written_at(text, "reboot")
    assert position(config["steps"].item_span(0)) == (4, 7)


def test_keys_numbers_and_duplicates_have_positions():
    (document,) = yaml.load_all(source("a: 1\nv:   1.10\na: 2\n"))
    assert (position(document.key_span("v")), position(document.value_span("v"))) == ((2, 1), (2, 6))
    assert document.written("v") == "1.10"
    assert [(key, span.line) for key, span in document.duplicates] == [("a", 3)]


def test_an_unquoted_template_is_explained():
    with pytest.raises(ParseError, match="quote a value"):
        yaml.load_all(source("- shell: {{ tool }} --init\n"))


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("load", "text", "rule", "line"),
    [
        pytest.param(yaml.load_all, "a: 1\nb: c: d\n", "syntax-error", 2, id="mapping"),
        pytest.param(yaml.load_all, "a: 1\nb: {{ c }}\n", "syntax-error", 2, id="unquoted-template"),
        pytest.param(yaml.load_all, "a: 1\nb: \x00\n", "syntax-error", 2, id="control-character"),
        pytest.param(yaml.load_all, "a: 1\nb: *gone\n", "syntax-error", 2, id="alias"),
        pytest.param(yaml.load_all, "a: &a [*a]\n", "limit-exceeded", 1, id="cycle"),
        pytest.param(yaml.load_all, "- " * 500 + "x", "limit-exceeded", 1, id="deep"),
        pytest.param(yaml.load_all, LAUGHS, "limit-exceeded", None, id="laughs"),
        pytest.param(json.load, '{\n"a": }', "syntax-error", 2, id="json"),
        pytest.param(json.load, "[NaN]", "syntax-error", 1, id="nan"),
        pytest.param(json.load, "[" * 500 + "]" * 500, "limit-exceeded", 1, id="deep-json"),
    ],
)
def test_bad_input_is_a_parse_error(load, text, rule, line):
    with pytest.raises(ParseError) as raised:
        load(source(text))
    assert raised.value.rule == rule
    assert line in (None, raised.value.span.line)
