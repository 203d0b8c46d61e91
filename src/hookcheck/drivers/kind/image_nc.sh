#!/bin/sh
# Debian builds BusyBox's nc without -z, -v and -n, and `nc -z` is how a hook waits for a port.
scans='' tells='' has_program='' left=$#
while [ $((left -= 1)) -ge 0 ]; do
    word=$1
    shift
    while [ -z "$has_program" ]; do
        case $word in
            -z*) scans=yes ;;
            -v*) tells=yes ;;
            -n*) ;;
            -lv* | -lz* | -ln*) word=-l${word#-l?} && continue ;;
            -e) has_program=yes && break ;;
            *) break ;;
        esac
        word=-${word#-?}
    done
    [ "$word" = - ] && [ -z "$has_program" ] || set -- "$@" "$word"
done
[ -n "$scans" ] || exec busybox nc "$@"
[ -n "$tells" ] || exec busybox nc "$@" -e true 2>/dev/null
busybox nc "$@" -e true && echo open >&2
