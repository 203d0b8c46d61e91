#!/bin/sh
# The clock is the host's, and no time server can be reached. A running daemon with a source counts as synchronised.
. /usr/libexec/hookcheck/programs/common.sh
used clock

chronyd() {
    if has '-[qQ]' "$@"; then
        for argument; do
            shift
            has '-[qQ]' "$argument" || set -- "$@" "$argument"
        done
        "$real" -p "$@" >/dev/null && echo 'System clock wrong by 0.000000 seconds (ignored)' >&2
        exit
    fi
    # It is real, and -x keeps it from the clock.
    exec "$real" -x "$@"
}

chronyc() {
    # The daemon may not step the clock, and has resolved no source to ask.
    if has '(makestep|burst)( .*)?' "$@" && "$real" -n tracking >/dev/null 2>&1; then
        echo '200 OK'
        return
    fi
    command=$(printf '%s\n' "$@" | grep -m 1 -xE 'tracking|sources|waitsync')
    # Without a daemon or a source, the real answer is the true one.
    sources=$([ -z "$command" ] || "$real" -c -N sources -a 2>/dev/null | grep '^.,.,' | cut -d , -f 3 | uniq)
    [ -n "$sources" ] || exec "$real" "$@"
    first=$(echo "$sources" | head -n 1)
    case $command,$(has -c "$@" && echo csv) in
        waitsync,*) echo 'try: 1, refid: CB007101, correction: 0.000000000, skew: 0.000' ;;
        tracking,csv) "$real" -c tracking | awk -F , -v OFS=, -v source="$first" '{ $1 = "CB007101"; $2 = source; $3 = 3; $NF = "Normal" } 1' ;;
        tracking,)
            "$real" -n tracking | sed -e "/^Reference ID/s|: .*|: CB007101 ($first)|" -e '/^Stratum/s/: .*/: 3/' \
                -e "/^Ref time/s/: .*/: $(date -u '+%a %b %d %T %Y')/" -e '/^Leap status/s/: .*/: Normal/'
            ;;
        sources,csv) echo "$sources" | awk '{ print "^," (NR == 1 ? "*" : "+") "," $1 ",2,6,377,1,0.0,0.0,0.001" }' ;;
        sources,)
            echo 'MS Name/IP address         Stratum Poll Reach LastRx Last sample'
            echo '==============================================================================='
            echo "$sources" | awk '{ printf "^%s %-29s 2   6   377     1     +0ns[   +0ns] +/- 1000us\n", NR == 1 ? "*" : "+", $1 }'
            ;;
    esac
}

ntp_servers() {
    cat /etc/ntpsec/ntp.conf /etc/ntpsec/ntp.d/*.conf 2>/dev/null | awk '$1 ~ /^(server|pool|peer)$/ { print $2 }'
}

ntpq() {
    has '-[nw]*p[nw]*|--peers|l?peers' "$@" || cannot "$@"
    pidof -q ntpd || fail 'ntpq: read: Connection refused'
    echo '     remote           refid      st t when poll reach   delay   offset   jitter'
    echo '==============================================================================='
    ntp_servers | awk '{ printf "%s%-15s .GPS.            1 u    1   64  377   0.1000   0.0000   0.0000\n", NR == 1 ? "*" : "+", $1 }'
}

is_synchronised() {
    if pidof -q chronyd; then
        $home/real/chronyc -c -N sources -a | grep -q '^.,.,'
    elif pidof -q ntpd; then
        [ -n "$(ntp_servers)" ]
    else
        systemctl --quiet is-active systemd-timesyncd
    fi
}

timesync_status() {
    systemctl --quiet is-active systemd-timesyncd || fail 'Failed to query server: systemd-timesyncd is not running.'
    servers=$(systemd-analyze cat-config systemd/timesyncd.conf | sed -n 's/^NTP=//p' | xargs)
    first=${servers%% *}
    if has timesync-status "$@"; then
        printf '%13s: %s\n' Server "203.0.113.1 (${first:-ntp.ubuntu.com})" Leap normal Stratum 2 Offset +0us
        return
    fi
    property=$(option -p --property "$@")
    printf '%s\n' "SystemNTPServers=$servers" "ServerName=${first:-ntp.ubuntu.com}" ServerAddress=203.0.113.1 |
        grep "^$property" | if has --value "$@"; then cut -d = -f 2-; else cat; fi
}

timedatectl() {
    if has 'timesync-status|show-timesync' "$@"; then
        timesync_status "$@"
        return
    fi
    said=$("$real" "$@") || exit
    [ -n "$said" ] || return 0
    # The real program asks the host's kernel.
    answer=$(is_synchronised && echo yes || echo no)
    if has --value "$@" && [ "$(option -p --property "$@")" = NTPSynchronized ]; then said=$answer; fi
    echo "$said" | sed -E "s/(clock synchronized: |NTPSynchronized=).*/\1$answer/"
}

case $name in
    chronyd | chronyc | ntpq | timedatectl) "$name" "$@" ;;
    *) cannot "$@" ;;
esac
