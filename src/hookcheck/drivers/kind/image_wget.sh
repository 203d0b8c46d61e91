#!/bin/sh
# Debian builds BusyBox's wget without timeouts, and it crashes on -T. Here the limit is on the whole download.
seconds=0 left=$#
while [ $((left -= 1)) -ge 0 ]; do
    word=$1
    shift
    case $word in
        --timeout) word=-T ;;
        --timeout=*) word=-T${word#*=} ;;
        -[OoPUY] | --header | --post-data | --user-agent) # What follows is a value, whatever it looks like.
            [ "$left" = 0 ] || { set -- "$@" "$word" && word=$1 left=$((left - 1)) && shift; }
            set -- "$@" "$word"
            continue ;;
    esac
    flags=${word%%T*} # Those before the T of -qT5.
    case $flags in
        "$word" | "" | [!-]* | -*[!cqsS]*) set -- "$@" "$word" ;;
        *)
            seconds=${word#*T}
            [ -n "$seconds" ] || [ "$left" = 0 ] || { seconds=$1 left=$((left - 1)) && shift; }
            [ "$flags" = - ] || set -- "$@" "$flags" ;;
    esac
done
case $seconds in
    0) exec busybox wget "$@" ;;
    "" | *[!0-9]*) echo "wget: invalid number '$seconds'" >&2 && exit 1 ;;
esac
busybox timeout "$seconds" busybox wget "$@"
status=$?
[ "$status" != 143 ] || { echo "wget: download timed out" >&2 && status=1; }
exit "$status"
