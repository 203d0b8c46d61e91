# What the stand-ins for programs share.
name=${0##*/}
home=/usr/libexec/hookcheck
real=$home/real/$name
state=/run/hookcheck/stand-ins

fail() {
    echo "$*" >&2
    exit 1
}

cannot() {
    echo "$name: the test node has only a stand-in for this program, which cannot run: $name $*" >&2
    exit 127
}

# PATTERN ARGUMENT...: whether an argument matches this extended regular expression in full.
has() {
    pattern=$1
    shift
    printf '%s\n' "$@" | grep -qxE -e "$pattern"
}

# SHORT LONG ARGUMENT...: prints the value that was given last for an option.
option() {
    short=$1 long=$2 value=
    shift 2
    while [ $# -gt 0 ]; do
        case $1 in
            "$short" | "$long") value=${2:-} ;;
            "$long"=*) value=${1#*=} ;;
        esac
        shift
    done
    printf '%s\n' "$value"
}

# Whether a file or directory is not as the image had it.
has_changed() {
    [ -n "$(find -H "$1" -cnewer $home/furnished -print -quit 2>/dev/null)" ]
}

# Becomes this copy of `sleep`, which has the daemon's name so that pidof finds it.
idle() {
    trap '' HUP USR1 USR2
    [ -z "${NOTIFY_SOCKET:-}" ] || systemd-notify --ready
    exec "$1" infinity
}
