"""Lint's places as the protocol's, and through later edits."""

from pathlib import Path

import pytest
from lsprotocol.types import Position

from hookcheck.lsp.moving import Move
from hookcheck.lsp.positions import Positions
from hookcheck.model.source import Span


def span(line, column, *end):
    return Span(Path("a"), line, column, end=span(*end) if end else None)


@pytest.mark.parametrize(
    ("text", "place", "expected"),
    [
        ("\ufeffab: c\n", (1, 1, 1, 3), "0:1-0:3"),
        ("a\r\nb: 😀c\r\n", (2, 5, 2, 6), "1:5-1:6"),
        ("a\rb: c\r", (2, 4, 2, 5), "1:3-1:4"),
        ("tr -d '\r' x\nb\n", (2, 1, 2, 2), "2:0-2:1"),
        ("a\f\u2028b\nc\n", (2, 1, 2, 2), "1:0-1:1"),
        ("a:\n  b: c d  # why\n", (2, 3), "1:2-1:8"),
        ("  a b\r\n", (1, 6), "0:2-0:5"),
        ("a\n", (1, 90), "0:0-0:1"),
        ("a\nbc", (9, 1), "1:0-1:2"),
        ("", (1, 1), "0:0-0:0"),
    ],
)
def test_a_span_becomes_a_range(text, place, expected):
    assert str(Positions(text, "utf-16").range(span(*place))) == expected


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
def test_a_position_becomes_an_offset(encoding, units):
    positions = Positions("a\r\né😀b\r\n", encoding)
    assert [positions.offset_at(Position(*each)) for each in [(1, units), (1, 99), (7, 0)]] == [5, 6, 8]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("- run: new\n- run: a; reboot\n- end\n", (2, 11, 17)),
        ("- run: abc; reboot\n- end\n", (1, 13, 19)),
        ("- run: a; reboot now\n- end\n", (1, 11, 17)),
        ("# top\n- run: a; reboot\n- end\n# bottom\n", (2, 11, 17)),
        ("- run: a; reload\n- end\n", None),
        ("- end\n", None),
    ],
)
def test_a_span_follows_its_words(new, expected):
    moved = Move("- run: a; reboot\n- end\n", new).span(span(1, 11, 1, 17))
    assert (moved and (moved.line, moved.column, moved.end.column)) == expected
