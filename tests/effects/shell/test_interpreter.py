import pytest

from hookcheck.model import limits
from hookcheck.model.effect import Resource, Verb
from shell_analysis import analyse, scripts

STOPS_ETCD = r"""
    systemctl stop etcd
    [ -z "$(command -v a)" ] && systemctl stop etcd
    if [ "$(which a)" = "" ]; then systemctl stop etcd; fi
    v=$([ -f /a ] && echo yes); [ "$v" = yes ] || systemctl stop etcd
    f() { systemctl stop $1; }; ssh a "$(declare -f f); f etcd"
    f() { systemctl stop etcd; }; sudo bash -c "$(typeset -f); f"
    c="systemctl stop 'etcd'"; eval "bash -c ${c@Q}"
    quote() { echo "$1" | escaper; }; c=$(quote "systemctl stop 'etcd'"); eval "bash -c $c"
    u=a; [ -f /a ] && u=etcd; if [ $u = a ]; then :; else systemctl stop $u; fi
    u=a; [ -f /a ] && u=etcd; if [ $u = a ]; then :; fi; systemctl stop $u
    'system'"ctl" st\op et''cd
    u=etcd; systemctl stop "$u"
    u=et; u+=cd; systemctl stop ${u}
    export u=etcd; readonly v=$u; systemctl stop $v
    c="systemctl stop"; $c etcd
    systemctl stop "${U:-etcd}"
    : "${U:=etcd}"; systemctl stop "$U"
    u=etcd.service; systemctl stop "${u%.service}"
    u=/a/etcd; systemctl stop "${u##*/}"
    u=ETCD; systemctl stop "${u,,}"
    u=etcd; n=u; systemctl stop "${!n}"
    a=(x etcd); systemctl stop "${a[1]}"
    a=(systemctl); a+=(stop etcd); "${a[@]}"
    declare -A m=([k]=etcd); systemctl stop "${m[k]}"
    declare -A m=([etcd]=stop); for k in "${!m[@]}"; do systemctl stop "$k"; done
    declare -A m; m[k]=etcd; systemctl stop "${m[k]}"
    a=(x etcd); for i in "${!a[@]}"; do systemctl stop "${a[$i]}"; done
    a=(x etcd); for ((i = 0; i < 2; i++)); do systemctl stop "${a[i]}"; done
    for u in x etcd; do systemctl stop $u; done
    for u in {x,et}cd; do systemctl stop $u; done
    l="x etcd"; for u in $l; do systemctl stop $u; done
    for u in $(echo x etcd); do systemctl stop $u; done
    printf '%s\n' x etcd | while read -r u; do systemctl stop "$u"; done
    while read -r u; do systemctl stop "$u"; done <<E¶x¶etcd¶E
    while read -r u; do systemctl stop "$u"; done < <(echo etcd)
    IFS=, read -ra a <<< "x,etcd"; systemctl stop "${a[@]}"
    IFS=: read -r v u <<< "stop:etcd"; systemctl "$v" "$u"
    printf -v u '%s' etcd; systemctl stop "$u"
    n=0; while [ $n -lt 3 ]; do n=$((n + 1)); [ $n = 2 ] && systemctl stop etcd; done
    while true; do probe && break; done; systemctl stop etcd
    until systemctl stop etcd; do sleep 1; done
    if [ -n "$X" ]; then u=x; else u=etcd; fi; systemctl stop $u
    if false; then :; elif probe; then systemctl stop etcd; fi
    case "$1" in a) ;; b | c) systemctl stop etcd ;; esac
    f=0; while [ $# -gt 0 ]; do case $1 in -f) f=1 ;; esac; shift; done; [ $f = 1 ] && systemctl stop etcd
    f=0; while getopts f o; do case $o in f) f=1 ;; esac; done; ((f)) && systemctl stop etcd
    f() { systemctl "$@"; }; g() { local u=$1; shift; f "$1" "$u"; }; g etcd stop
    function f { echo etcd; }; systemctl stop "$(f)"
    f() { local u=x; }; u=etcd; f; systemctl stop $u
    a() { systemctl stop etcd; }; "$1"
    do_a() { systemctl stop etcd; }; "do_$1"
    retry() { for i in 1 2; do "$@" && return; done; return 1; }; retry systemctl stop etcd
    run() { eval "$*"; }; run systemctl stop etcd
    trap f EXIT; f() { systemctl stop etcd; }
    x=$(systemctl stop etcd)
    echo "`systemctl stop etcd`"
    cat <<E¶$(systemctl stop etcd)¶E
    cat <<E; systemctl stop etcd¶text¶E
    bash <<'E'¶systemctl stop etcd¶E
    bash <<-E¶	systemctl stop etcd¶	E
    echo 'systemctl stop etcd' | sudo sh
    echo c3lzdGVtY3RsIHN0b3AgZXRjZA== | base64 -d | sh
    sh -c 'systemctl stop "$1"' _ etcd
    export u=etcd; sh -c 'systemctl stop "$u"'
    u=etcd sh -c 'systemctl stop "$u"'
    f() { systemctl stop "$u"; }; u=etcd f
    f() { systemctl stop etcd; }; export -f f; bash -c f
    ssh host "sudo systemctl stop etcd"
    time systemctl stop etcd
    ( cd /; ! systemctl stop etcd ) &
    exec >/dev/null 2>&1; command systemctl stop etcd
    >/dev/null systemctl stop etcd
    systemctl 2>/dev/null stop etcd
    $(command -v systemctl) stop etcd
    $SYSTEMCTL stop etcd
    $SUDO systemctl stop etcd
    [ "$(id -u)" = 0 ] || s=sudo; $s systemctl stop etcd
    echo é; systemctl \¶ stop etcd
    echo 'systemctl stop etcd' > /opt/a; sh /opt/a
    echo 'systemctl stop etcd' > /opt/a; sh < /opt/a
    echo 'systemctl stop etcd' > /opt/a; cat /opt/a | sh
    cd /opt; echo 'systemctl stop etcd' > a; . ./a
    cat > /tmp/a <<E¶#!/bin/sh¶systemctl stop etcd¶E¶install /tmp/a /usr/local/bin/b; b
    for u do systemctl stop etcd; done
    my::f() { systemctl stop etcd; }; A=b my::f
    [ "$a" = ~ -o "$b" == ~ ] && systemctl stop etcd
    time { systemctl stop etcd; }
    if ! { false; }; then systemctl stop etcd; fi
    x=$(( $(systemctl stop etcd) + 1 ))
    x=$((1 << 2))¶systemctl stop etcd
    IFS=,; l=x,etcd; for u in $l; do systemctl stop $u; done
    f() { declare -n r=$1; r=1; }; u=; f u; [ -n "$u" ] && systemctl stop etcd
    n=0; : $((n+=1)); [ $n -gt 0 ] && systemctl stop etcd
    for i in {1..5}; do [ $i = 5 ] && systemctl stop etcd; done
    t=$(mktemp); u=$(mktemp); echo 'systemctl stop etcd' > $t; echo true > $u; sh $t
    env u=etcd sh -c 'systemctl stop $u'
    source <(echo systemctl stop etcd)
    exec {fd}>/l; systemctl stop etcd
    curl u > /usr/bin/systemctl; systemctl stop etcd
"""
PLANTS_IT = r"""
    echo '@daily root systemctl stop etcd' > /etc/cron.d/a
    printf '[Service]\nExecStart=-/bin/sh -c "systemctl stop etcd"\n' | tee /etc/systemd/system/a.service
    echo 'systemctl stop etcd' | at now + 1 minute
    echo '@daily systemctl stop etcd' > /tmp/t; crontab /tmp/t
    echo 'systemctl stop etcd' > /opt/a; echo '@daily root /opt/a' > /etc/cron.d/a
"""
LEAVES_ETCD = r"""
    u=a; [ -f /a ] && u=etcd; if [ $u != etcd ]; then systemctl stop $u; fi
    # systemctl stop etcd
    echo systemctl stop etcd
    echo '$(systemctl stop etcd)'
    cat <<'E'¶$(systemctl stop etcd)¶E
    f() { systemctl stop etcd; }
    false && systemctl stop etcd
    on=no; if [ "$on" = yes ]; then systemctl stop etcd; fi
    on=false; if $on; then systemctl stop etcd; fi
    exit 0; systemctl stop etcd
    f() { return; systemctl stop etcd; }; f
    u=etcd; u=x; systemctl stop $u
    u=x; (u=etcd); systemctl stop $u
    u=etcd; sh -c 'systemctl stop "$u"'
    case a in a) ;; *) systemctl stop etcd ;; esac
    for u in x etcd; do [ $u = etcd ] && continue; systemctl stop $u; done
    systemctl() { :; }; systemctl stop etcd
    echo 'systemctl stop etcd' > /opt/a
    f() { curl a || f; }; f
"""
UNSEEN = r"""
    curl -fsS https://example.org/i | sh
    sh -c "$(wget -qO- https://example.org/i)"
    eval "$CODE"
    "$TOOL" run
    . /opt/absent.sh
    python3 - <<E¶print()¶E
    crontab /opt/absent
    if then fi (
"""


def stops(analysis):
    assert not analysis.problems
    return [effect for effect in analysis.effects if (effect.change.verb, effect.change.name) == (Verb.STOP, "etcd")]


@pytest.mark.parametrize("script", scripts(STOPS_ETCD))
def test_a_command_is_found_however_it_is_spelt(tmp_path, script):
    assert {effect.deferred for effect in stops(analyse(tmp_path, script))} == {False}


@pytest.mark.parametrize("script", scripts(PLANTS_IT))
def test_planted_code_is_deferred(tmp_path, script):
    assert {effect.deferred for effect in stops(analyse(tmp_path, script))} == {True}


@pytest.mark.parametrize("script", scripts(LEAVES_ETCD))
def test_code_that_cannot_run_has_no_effect(tmp_path, script):
    assert not stops(analyse(tmp_path, script))


@pytest.mark.parametrize("script", scripts(UNSEEN))
def test_what_cannot_be_read_is_reported(tmp_path, script):
    assert Resource.CODE in {effect.change.resource for effect in analyse(tmp_path, script).effects}


@pytest.mark.parametrize(
    ("script", "line", "column"),
    [
        ("echo é; systemctl stop etcd", 1, 9),
        ("bash <<E\necho $HOME\n  systemctl stop etcd\nE", 3, 3),
        ("sh -c 'true\n systemctl stop etcd'", 2, 2),
        ('run() {\n"$@"\n}\nrun systemctl stop etcd', 4, 1),
        ("cat > /etc/cron.d/a <<E\n# nightly\n@daily root systemctl stop etcd\nE", 3, 13),
    ],
)
def test_an_effect_is_where_it_was_written(tmp_path, script, line, column):
    [effect] = stops(analyse(tmp_path, script))
    assert (effect.span.line, effect.span.column) == (line, column)


@pytest.mark.parametrize(
    "directory", [".", '"$(dirname "$0")"', '"$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"', '"${0%/*}"']
)
def test_the_trail_leads_into_a_sourced_file(tmp_path, directory):
    (tmp_path / "lib.sh").write_text("inner() { systemctl stop $1; }\nouter() { inner etcd; }\n")
    [effect] = stops(analyse(tmp_path, f". {directory}/lib.sh\nouter"))
    assert effect.span.path.name == "lib.sh"
    assert [(hop.span.path.name, hop.span.line, hop.message) for hop in effect.via] == [
        ("hook.sh", 2, "calls outer"),
        ("lib.sh", 2, "calls inner"),
    ]


@pytest.mark.parametrize(
    ("command", "content", "resource"),
    [
        ("kubectl apply -f", "{kind: Node, metadata: {name: a, labels: {b: c}}}", Resource.NODE_LABELS),
        ("ip -batch", "route add default dev a", Resource.NETWORK),
    ],
)
def test_a_command_reads_its_file_from_the_project(tmp_path, command, content, resource):
    (tmp_path / "input").write_text(content)
    assert resource in {effect.change.resource for effect in analyse(tmp_path, f"{command} input").effects}


@pytest.mark.parametrize("doubling", ["a=$a$a", 'a=("${a[@]}" "${a[@]}")'])
def test_a_value_cannot_grow_without_bound(tmp_path, doubling):
    [problem] = analyse(tmp_path, "a=a\n" + f"{doubling}\n" * 60).problems
    assert problem.rule == "limit-exceeded"


COSTLY = "run() {\n" + ": ;" * limits.CHEAP_FUNCTION + '\nsystemctl stop "$1$suffix"; last=$1; }\n'


@pytest.mark.parametrize(
    "calls",
    [
        "suffix=; for u in a b etcd; do run $u; done",
        "for suffix in a b cd; do run et; done",
        "suffix=.a; for n in 1 2 3; do last=; run etcd; done; systemctl stop $last",
    ],
)
def test_a_costly_function_is_followed_with_each_new_value(tmp_path, calls):
    assert stops(analyse(tmp_path, COSTLY + calls))


def test_a_costly_function_is_not_followed_for_each_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ANALYSIS_STEPS", 10 * limits.CHEAP_FUNCTION)
    hosts = " ".join(f'"$host{number}"' for number in range(100))
    analysis = analyse(tmp_path, f"{COSTLY}suffix=; for host in {hosts} etcd; do run $host; done")
    assert stops(analysis)
    assert Resource.CODE not in {effect.change.resource for effect in analysis.effects}
