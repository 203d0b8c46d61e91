import re
import shlex
from pathlib import Path

import pytest

from hookcheck.effects.commands.processes import pid_of
from hookcheck.effects.commands.text import GRAMMARS
from hookcheck.model.effect import Change, Guard, Resource, Test, Verb
from hookcheck.model.grammar import Command, Output, Verdict
from hookcheck.model.holes import Hole, hole_names
from hookcheck.model.source import FileText


def outcome(kind, line, stdin=None):
    name, *args = shlex.split(line)
    return next(found for found in GRAMMARS[name](Command(name, tuple(args), stdin)) if isinstance(found, kind))


@pytest.mark.parametrize(
    ("line", "stdin", "printed"),
    [
        ("echo a -n b", None, "a -n b\n"),
        (r"echo -ne 'a\tb\n'", None, "a\tb\n"),
        (r"printf '%s=%d%%\n' a 1 b 2", None, "a=1%\nb=2%\n"),
        ("printf plain extra", None, "plain"),
        ("cat", "text", "text"),
        ("cat /etc/a", None, Hole.PROBED.named("/etc/a")),
        ("basename /a/b.sh .sh", None, "b\n"),
        ("dirname /a/b/", None, "/a\n"),
        ("seq 2 4", None, "2\n3\n4\n"),
        ("which ip", None, "/usr/bin/ip\n"),
        ("tr '[:upper:]' '[:lower:]'", "AB", "ab"),
        (r"tr -d '\n'", "a\n", "a"),
        ("cut -d: -f2", "a:b\n", "b\n"),
        ("base64 -d", "aGk=\n", "hi"),
        ("sort -u", "b\na\nb\n", "a\nb\n"),
    ],
)
def test_output(line, stdin, printed):
    assert outcome(Output, line, stdin).text == printed


@pytest.mark.parametrize(
    ("line", "volatile"),
    [("date +%s", True), ("date -d @0", False), ("uuidgen", True), ("head -c 9 /dev/urandom", True)],
)
def test_sources_of_volatility(line, volatile):
    assert Hole.VOLATILE.within(outcome(Output, line).text) == volatile


@pytest.mark.parametrize("line", ["tr a b", "head -c8", "base64", "awk '{print}'", "sort -u", "grep -v x", "envsubst"])
@pytest.mark.parametrize("kind", [Hole.VOLATILE, Hole.PROBED])
def test_filters_keep_the_kind_of_a_hole_but_not_its_name(line, kind):
    printed = outcome(Output, line, kind.named("input")).text
    assert kind.within(printed)
    assert hole_names(printed) != ["input"]


def test_a_random_device_on_standard_input_is_volatile():
    assert Hole.VOLATILE.within(outcome(Output, "tr -dc a-z", Hole.PROBED.named("/dev/urandom")).text)


def test_a_process_id_survives_filters():
    listed = outcome(Output, "grep '[d]aemon'", Hole.PROBED.named("ps")).text
    assert outcome(Output, "awk '{print $2}'", listed).text == pid_of("daemon")


def test_echo_keeps_positions():
    word = FileText("\n\nword", Path("a.sh")).cut(2)
    printed = next(GRAMMARS["echo"](Command("echo", ("plain", word)))).text
    assert printed.span(printed.index("word")).line == 3


@pytest.mark.parametrize(
    ("line", "matches", "misses"),
    [
        ("grep -qxF a.b f", "a.b", "axb"),
        ("grep -qw nfs f", "an nfs share", "nfsd"),
        ("grep -iE '^(a|b)=' f", "B=1", "c=1"),
        ("grep -e one -e two f", "two", "three"),
    ],
)
def test_grep_guards(line, matches, misses):
    verdict = outcome(Verdict, line)
    (guard,) = verdict.on_failure
    assert (guard.test, guard.path, verdict.on_success) == (
        Test.NO_MATCH,
        "f",
        (Guard(Test.EXISTS, "f", guard.pattern),),
    )
    assert re.search(guard.pattern, matches)
    assert not re.search(guard.pattern, misses)


@pytest.mark.parametrize("line", ["grep -q x", "grep -v x f", "grep x f g", "grep -E '(a+)+' f"])
def test_other_greps_are_probes(line):
    assert outcome(Verdict, line).on_failure == (Guard(Test.PROBE),)


def test_sorting_in_place_deletes_lines():
    assert outcome(Change, "sort -u -o f f") == Change(Verb.EDIT, Resource.FILE, "f", "", removes="^")
