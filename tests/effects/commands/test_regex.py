import re

import pytest

from hookcheck.effects.commands.regex import compile_safe, from_posix, samples


@pytest.mark.parametrize(
    ("pattern", "extended", "matches", "misses"),
    [
        (r"^a\(b\|c\)\+$", False, "abc", "a(b|c)+"),
        ("a(b|c)+", False, "a(b|c)+", "ab"),
        ("^a(b|c){2}$", True, "abc", "ab"),
        (r"^[[:space:]]*x[^[:digit:]]", False, "\t xy", " x1"),
        (r"\<eth\>", False, "an eth here", "ethernet"),
        ("^* soft", False, "* soft", " soft"),
        ("a$b^c", False, "a$b^c", "abc"),
        (r"[]\]x", False, "\\x", "ax"),
    ],
)
def test_translation(pattern, extended, matches, misses):
    translated = re.compile(from_posix(pattern, extended=extended))
    assert translated.search(matches)
    assert not translated.search(misses)


@pytest.mark.parametrize(
    "pattern", ["(a+)+$", "(a|aa)*b", ".*" * 8 + "x", "a?" * 30 + "a" * 30, "(x{9}){9}", "a{99999}", "(", "[z-a]"]
)
def test_explosive_and_invalid_patterns_are_refused(pattern):
    assert compile_safe(pattern) is None


@pytest.mark.parametrize(
    "pattern",
    [
        r"^(\S+\s+\S+\s+swap\s+\S+\s+\d+\s+\d+)$",
        r'^OPTS="((?!.*quiet).*)"$',
        r"^((?!quiet).)*$",
        r"^(?=.*tmpfs)[^#].*",
        r"(one|two)-\1[0-9]{2,}",
    ],
)
def test_samples_match(pattern):
    compiled = compile_safe(pattern)
    assert any(map(compiled.search, samples(compiled)))
