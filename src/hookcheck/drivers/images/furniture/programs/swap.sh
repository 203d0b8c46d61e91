#!/bin/sh
# swapon and swapoff keep a list of swap areas until the next boot. The kernel's own list is the host's.
. /usr/libexec/hookcheck/programs/common.sh
used swap
if has '-[hV]|--help|--version' "$@"; then exec "$real" "$@"; fi
list=$state/swaps
areas=$(printf '%s\n' "$@" | grep -E '^(/|UUID=|LABEL=)')

show() {
    [ -s $list ] || return 0
    has --noheadings "$@" || echo 'NAME TYPE SIZE USED PRIO'
    while read -r area; do
        if has '--show=NAME' "$@"; then echo "$area"; else echo "$area file $(stat -c %s "$area" | numfmt --to=iec) 0B -2"; fi
    done < $list
}

turn_on() {
    [ -e "$1" ] || fail "swapon: cannot open $1: No such file or directory"
    [ "$(blkid -p -o value -s TYPE "$1")" = swap ] || fail "swapon: $1: read swap header failed"
    ! grep -qxF "$1" $list || fail "swapon: $1: swapon failed: Device or resource busy"
    echo "$1" >> $list
}

turn_off() {
    [ -e "$1" ] || fail "swapoff: $1: swapoff failed: No such file or directory"
    grep -qxF "$1" $list || fail "swapoff: $1: swapoff failed: Invalid argument"
    others=$(grep -vxF "$1" $list)
    echo "$others" | sed '/^$/d' > $list
}

if [ "$name" = swapon ] && { [ $# = 0 ] || has '-s|--summary|--show.*' "$@"; }; then
    show "$@"
    exit
fi
[ "$(id -u)" = 0 ] || fail "$name: Not superuser."
mkdir -p $state && touch $list
if has '-[ve]*a[ve]*|--all' "$@"; then
    if [ "$name" = swapoff ]; then : > $list; exit; fi
    # The node has no devices, so their lines are left out.
    areas=$(awk '$1 ~ /^\// && $1 !~ /^\/dev\// && $3 == "swap" && $4 !~ /noauto/ { print $1 }' /etc/fstab | grep -vxFf $list)
elif [ -z "$areas" ]; then
    fail "$name: bad usage"
fi
for area in $areas; do "turn_${name#swap}" "$area"; done
