"""An edit to a parsed string is judged by reading the edited file with PyYAML, tomllib and json."""

import json
import tomllib
from pathlib import Path

import pytest
import yaml

from hookcheck.model.fix import Edit
from hookcheck.model.source import FileText, Piece, PinnedText, Span, SplicedText
from hookcheck.syntax import json as located_json
from hookcheck.syntax import toml as located_toml
from hookcheck.syntax.applying import applied
from hookcheck.syntax.editing import add_entry, edit_text, quote_value, rename_key, replace_word
from hookcheck.syntax.yaml import load_all

YAML = Path("a.yaml")
NEW = ("x", "", "a b", "it's", '"q"', "a: b", "a #b", "a, [b]", "back\\slash", "one\ntwo", "é😀")


def parsed(text):
    return load_all(FileText(text, YAML))[0]


def edited(text, *edits):
    return applied(text.encode(), edits).decode()


def at(line, column, length, text):
    return Edit(Span(YAML, line, column), Span(YAML, line, column + length), text)


@pytest.mark.parametrize(
    ("written", "made"),
    [
        ("k: one two three # note\n", 8),
        ("k: one\n  two three\n", 7),
        ("{k: one two three, l: 1}", 7),
        ("k: 'it''s two ''three'''\n", 10),
        ('k: "\\"é\\u00e9\\" two\\tthree"\n', 11),
        ("k: | # note\n  one\n    two three\n", 11),
        ("k: >-\n  one\n  two\n\n  three\n", 9),
        ("k: !!str 'one two three'\n", 10),
    ],
)
def test_an_edit_in_yaml_is_exact_or_is_not_offered(written, made):
    value = parsed(written)["k"]
    start = value.index("two")
    edits = {new: edit for new in NEW if (edit := edit_text(value, start, start + 3, new))}
    for new, edit in edits.items():
        assert yaml.safe_load(edited(written, edit)) == yaml.safe_load(written) | {"k": value.replace("two", new)}
    assert len(edits) == made


@pytest.mark.parametrize(
    ("quote", "made"), [('"', 11), ("'", 9), ('"""', 11), ("'''", 11)], ids=["basic", "literal", "long", "long-literal"]
)
def test_an_edit_in_toml_is_exact_or_is_not_offered(quote, made):
    written = f"k = {quote}é two three{quote} # note\n"
    value = located_toml.load(FileText(written, Path("a.toml")))["k"]
    edits = {new: edit for new in NEW if (edit := edit_text(value, 2, 5, new))}
    for new, edit in edits.items():
        assert tomllib.loads(edited(written, edit)) == {"k": f"é {new} three"}
    assert len(edits) == made


@pytest.mark.parametrize("style", ['"', "'", "|", ">"])
@pytest.mark.parametrize("new", ["x", "it's", '"q"', "back\\slash"])
def test_json_inside_yaml_is_escaped_for_both(style, new):
    written = yaml.dump({"k": '{"a": 1,\n "name": "one two"}\n'}, default_style=style)
    value = located_json.load(parsed(written)["k"])["name"]
    result = edited(written, edit_text(value, 4, 7, new))
    assert json.loads(yaml.safe_load(result)["k"]) == {"a": 1, "name": f"one {new}"}


def test_what_other_places_share_is_not_edited():
    document = parsed("a: &word one\nb: *word\nc: &number 1\nd: *number\n")
    assert not any(replace_word(document[key], "one", "two") for key in "ab")
    assert not any(quote_value(document, key) for key in "cd")


def test_computed_text_is_not_edited():
    source, other = FileText("a $X c", YAML), FileText("b", Path("b.yaml"))
    pieces = [Piece("a ", source), Piece("b", source, 2, False), Piece(" c", source, 4)]
    assert edit_text(SplicedText(pieces), 4, 5, "d") == at(1, 6, 1, "d")
    assert edit_text(SplicedText(pieces), 2, 3, "d") is None
    assert edit_text(SplicedText(pieces), 0, 5, "d") is None
    assert edit_text(SplicedText([pieces[0], Piece("b", other)]), 2, 3, "d") is None
    assert edit_text(PinnedText("b", Span(YAML)), 0, 1, "d") is None
    assert edit_text("b", 0, 1, "d") is None


@pytest.mark.parametrize("written", ["nme: 1\nname: 2\n", "nme: 1\nnme: 2\n", '"\\x6eme": 1\n', "&key nme: 1\n"])
def test_a_key_is_not_renamed_if_that_loses_a_value_or_is_a_guess(written):
    assert rename_key(parsed(written), "nme", "name") == ()


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("- a: x # note\n  z: 1\n", "- a: x # note\n  b: y\n  z: 1\n"),
        ("- a: |\n    x\n\n- z: 1", "- a: |\n    x\n  b: y\n\n- z: 1"),
        ("- {a: x}\n", None),
        ("- a: |+\n    x\n\n", None),
    ],
)
def test_an_entry_is_added_below_its_neighbour(written, wanted):
    edit = add_entry(parsed(written)[0], "a", "b: y")
    assert (edit and edited(written, edit)) == wanted


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a\r\nb c\nd", b"a\r\nb X\nY\nd"),
        (b"a\nb c\r\nd\n", b"a\nb X\r\nY\r\nd\n"),
        (b"a\r\nb c", b"a\r\nb X\r\nY"),
        (b"a\rb c\r", b"a\rb X\rY\r"),
        (b"\xef\xbb\xbfa\r\r\n\xe2\x82 c\xff\n", b"\xef\xbb\xbfa\r\r\n\xe2\x82 X\nY\xff\n"),
        ("\ufeffa\r\n😀 c".encode("utf-16-le"), "\ufeffa\r\n😀 X\r\nY".encode("utf-16-le")),
        ("\ufeffa\nb c".encode("utf-16-be"), "\ufeffa\nb X\nY".encode("utf-16-be")),
    ],
)
def test_every_other_byte_stays(old, new):
    assert applied(old, [at(2, 3, 1, "X\nY")]) == new


@pytest.mark.parametrize("edits", [[at(3, 1, 0, "")], [at(1, 3, 2, "")], [at(1, 1, 2, ""), at(1, 2, 1, "")]])
def test_edits_that_do_not_fit_are_refused(edits):
    with pytest.raises(ValueError, match=r"has no|overlap"):
        applied(b"abc\r\n", edits)
