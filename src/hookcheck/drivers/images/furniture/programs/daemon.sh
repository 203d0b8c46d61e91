#!/bin/sh
# Stands in for a daemon. The real one judges its settings where it can do so without a kernel, and then this one idles.
. /usr/libexec/hookcheck/programs/common.sh
used "$name"
if has '--version|-V|--help|-h' "$@"; then exec "$real" "$@"; fi

# PID-FILE
detach() {
    trap '' HUP USR1 USR2
    setsid "$home/idle/$name" infinity </dev/null >/dev/null 2>&1 9>&- &
    echo $! > "$1"
    exit
}

case $name in
    auditd)
        # It reads its settings first, and exits with 6 if they are wrong. With sound ones, the kernel turns it away.
        directory=$(option -c --config_dir "$@")
        said=$(timeout 10 "$real" -f -s nochange ${directory:+-c "$directory"} 2>&1)
        if [ $? = 6 ]; then
            echo "$said" | grep -v '_parser called with' >&2
            exit 6
        fi
        $home/programs/auditctl.py --daemon-started
        has '-[nf]' "$@" || detach /run/auditd.pid
        echo $$ > /run/auditd.pid
        ;;
    irqbalance)
        # It takes its options in order, so it prints its version only if it knows all the others.
        said=$("$real" "$@" --version 2>&1)
        case $said in *'irqbalance version'*) ;; *) fail "$said" ;; esac
        if [ -n "${IRQBALANCE_ONESHOT+set}" ] || has '-o|--oneshot' "$@"; then exit; fi
        has '-[fdj]|--foreground|--debug|--journal' "$@" || detach /run/irqbalance.pid
        ;;
    smartd)
        # It also fails for want of disks.
        file=$(option -c --configfile "$@")
        said=$(env -u NOTIFY_SOCKET "$real" -q showtests ${file:+-c "$file"} 2>&1)
        case $said in *'syntax errors'*) fail "$said" ;; esac
        has '-[nd]|--no-fork|--debug' "$@" || detach /run/smartd.pid
        ;;
    ntpd)
        if has '-[gGxN]*q[gGxN]*|--quit' "$@"; then exit; fi
        file=$(option -p --pidfile "$@")
        has '-n|--nofork' "$@" || detach "${file:-/run/ntpd.pid}"
        ;;
    iscsid) has '-f|--foreground' "$@" || detach /run/iscsid.pid ;;
    multipathd)
        case $* in
            -d*) ;;
            reconfigure* | -kreconfigure) pidof -q multipathd && echo ok; exit ;;
            'show config'*) exec $home/real/multipath -t ;;
            show\ * | list\ *) exec pidof -q multipathd ;;
            *) cannot "$@" ;;
        esac
        ;;
    tuned) if has '-d|--daemon' "$@"; then detach /run/tuned/tuned.pid; fi ;;
esac
idle "$home/idle/$name"
