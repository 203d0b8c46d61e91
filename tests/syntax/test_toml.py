from pathlib import Path

import pytest

from hookcheck.model.source import FileText
from hookcheck.syntax import toml
from hookcheck.syntax.data import ParseError


def load(text):
    return toml.load(FileText(text, Path("a.toml")))


def place(span):
    return span.line, span.column


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_positions(newline):
    lines = ["# état", '[a."é.b"]', 'c.d = { e = [1, "x"] }', "[[f]]", "[[f]]", "[f.g]", "h = 1.10", ""]
    document = load(newline.join(lines))
    assert place(document["a"].key_span("é.b")) == (2, 4)
    assert place(document["a"]["é.b"]["c"]["d"]["e"][1].span()) == (3, 18)
    assert place(document["f"][1]["g"].value_span("h")) == (7, 5)
    assert document["f"][1]["g"].written("h") == "1.10"


@pytest.mark.parametrize(("text", "line"), [("a = 1\na = 2\n", 2), ("a = 1\n\nb = [", 3), ("a = " + "[" * 5000, 1)])
def test_errors_have_a_line(text, line):
    with pytest.raises(ParseError) as caught:
        load(text)
    assert caught.value.span.line == line
