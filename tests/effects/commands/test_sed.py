import shlex
import subprocess

import pytest

from hookcheck.effects.commands.sed import GRAMMARS, perl_in_place
from hookcheck.model.effect import Resource
from hookcheck.model.grammar import Command, Output
from hookcheck.model.holes import Hole

HOLES = {"@V": Hole.UNKNOWN.named("v"), "@K": Hole.UNKNOWN.named("k"), "@NOW": Hole.VOLATILE.named("date")}


def sed(line, stdin=None):
    for mark, hole in HOLES.items():
        line = line.replace(mark, hole)
    return list(GRAMMARS["sed"](Command("sed", tuple(shlex.split(line)), stdin)))


@pytest.mark.parametrize(
    "script",
    [
        "'/tmpfs/s/^/# /'",
        "'s/quiet/quiet splash/'",
        r"'/ tmpfs / s/^\(.*\)$/#\1/g'",
        "-E 's/(.*tmpfs.*)/#&/'",
        """'/^OPTS=/ s/"$/ -v"/'""",
        r"'$ a\last'",
        "'1i first'",
        "'40d'",
        "'$d'",
        "'12s/^/#/'",
        "'/^key/{n;d}'",
        r"'/^\[a\]/,/^\[/ s/x=/x=1,/'",
        "'/anchor/r /etc/snippet'",
        "'s|^PATH=|PATH=@V:|'",
        "'s/^stamp=.*/stamp=@NOW/'",
        "-e 's/x/y/' -e '/anchor/i before'",
        "-e '/^X=/d' -e '$ a X=1'",  # Deleting the last line skips the append, so the line comes and goes.
    ],
)
def test_edits_that_never_settle(script):
    (edit,) = sed(f"-i {script} /etc/f")
    assert edit.hazard
    assert edit.name == "/etc/f"


@pytest.mark.parametrize(
    "script",
    [
        "'/^[^#].*tmpfs/s/^/#/'",
        "'/^#/! s/.*tmpfs.*/#&/'",
        "'s/^X=.*/X=1/'",
        r"'s/^#\?\s*X .*/X no/'",
        "'s/^#//'",
        "'/old/s/old/new/'",
        "'s/^old/#old/'",
        "'s/ *$//'",
        "'0,/old/s//new/'",
        "'/^X=/c X=1'",
        """'/^OPTS=/{/-v/!s/"$/ -v"/}'""",
        "-e '$aX=1' -e '/^X=/d'",
        "'/BEGIN/,/END/d'",
        "'s/port=[0-9]*/port=@V/'",
        "'s/name=[a-z]*/name=@V/'",
        "'s/^@K=.*/@K=@V/'",
        "'s/@K/@V/g'",
        "'s/PLACEHOLDER/@NOW/'",
    ],
)
def test_edits_that_settle(script):
    for edit in sed(f"-i.bak {script} /etc/f"):
        assert (edit.resource, edit.hazard) == (Resource.FILE, None)
        assert not Hole.VOLATILE.within(edit.content or "")


@pytest.mark.parametrize(("script", "content"), [("/x/d", ""), ("s/x//", None), ("s/x/y/", "y")])
def test_only_deleting_lines_gives_empty_content(script, content):
    assert [edit.content for edit in sed(f"-i {script} f")] == [content]


@pytest.mark.parametrize("script", ["':a;N;ba'", "-E 's/(a+)+$/x/'", "'s/open'", "'/x/{'", "-f edits.sed", "@V"])
def test_what_cannot_be_simulated_says_so(script):
    assert [change.resource for change in sed(f"-i {script} f")] == [Resource.FILE, Resource.CODE]


@pytest.mark.parametrize(
    "script",
    ["s/b*/-/g", r"s/\(a\)\(b\)/\2\1&/", "2,3d", "/ab/,+1s/^/#/", "$a end", "2i\\  top", "/c/{n;p}", "2,3c x", "2q"],
)
@pytest.mark.linux
def test_simulation_agrees_with_sed(script):
    text = "ab ab\nc\nbb\nlast\n"
    real = subprocess.run(["sed", script], input=text, capture_output=True, text=True, check=True).stdout
    assert sed(shlex.quote(script), text) == [Output(real)]


def test_a_filter_keeps_volatility():
    assert Hole.VOLATILE.within(sed("s/-//g", HOLES["@NOW"])[0].text)


@pytest.mark.parametrize(("script", "grows"), [(r"s/^(\w+ tmpfs)/$1 x/", True), (r"s/^X=\d+/X=1/", False)])
def test_perl(script, grows):
    (edit,) = perl_in_place(Command("perl", ("-pi", "-e", script, "/etc/f")))
    assert bool(edit.hazard) == grows
