#!/bin/sh
# Stands in for a program that would ask the kernel, or a daemon that only idles.
. /usr/libexec/hookcheck/programs/common.sh
mkdir -p $state 2>/dev/null

# The names of the profiles that the parser is given. It parses them in full, and loads nothing.
profile_names() {
    $home/real/apparmor_parser --config-file=/dev/null --match-string=pattern=aadfa --skip-cache --quiet "$@" --names
}

load_profiles() {
    # The image's own are sound, and parsing them would slow each boot.
    has_changed /etc/apparmor.d || return 0
    for file in /etc/apparmor.d/*; do
        case $file in *.dpkg-* | *~ | */README) continue ;; esac
        if [ -f "$file" ] && [ ! -e "/etc/apparmor.d/disable/${file##*/}" ]; then
            profile_names "$file" >> $state/apparmor || exit
        fi
    done
}

apparmor_parser() {
    if has '-[NQVhpdS]|--(names|skip-kernel-load|version|help|preprocess|debug|stdout)' "$@"; then exec "$real" "$@"; fi
    is_removal=false
    for argument; do
        shift
        case $argument in
            -R | --remove) is_removal=true ;;
            --replace | --add | --write-cache) ;;
            -[raWTKqv]*) ;;
            *) set -- "$@" "$argument" ;;
        esac
    done
    names=$(profile_names "$@") || exit
    others=$(grep -svxF "$names" $state/apparmor)
    if $is_removal; then names=; fi
    printf '%s\n' "$others" "$names" | sed '/^$/d' > $state/apparmor
}

aa_status() {
    names=$(sort -u $state/apparmor 2>/dev/null)
    count=$(printf %s "$names" | grep -c .)
    case $* in
        --enabled) ;;
        --profiled | --enforced) echo "$count" ;;
        --json | --pretty-json)
            printf %s "$names" | jq -Rn '{version: "2", profiles: ([inputs | {(.): "enforce"}] | add // {}), processes: {}}'
            ;;
        '' | --verbose)
            printf '%s\n' 'apparmor module is loaded.' "$count profiles are loaded." "$count profiles are in enforce mode."
            printf '%s\n' "$names" | sed '/^$/d; s/^/   /'
            ;;
        *) cannot "$@" ;;
    esac
}

tuned_adm() {
    active=$(cat /etc/tuned/active_profile 2>/dev/null)
    case $* in
        'profile '*)
            shift
            for profile; do
                [ -f "/etc/tuned/$profile/tuned.conf" ] || [ -f "/usr/lib/tuned/$profile/tuned.conf" ] ||
                    fail "Requested profile '$profile' doesn't exist."
            done
            echo "$*" > /etc/tuned/active_profile
            echo manual > /etc/tuned/profile_mode
            ;;
        off) : > /etc/tuned/active_profile ;;
        active | verify)
            [ -n "$active" ] || fail 'No current active profile.'
            echo "Current active profile: $active"
            ;;
        *) exec "$real" "$@" ;;
    esac
}

kdump_config() {
    case $* in
        load | reload) : > $state/kdump ;;
        unload) rm -f $state/kdump ;;
        status | show) echo "current state   : $([ -e $state/kdump ] || echo 'Not ')ready to kdump" ;;
        *) cannot "$@" ;;
    esac
}

case $name in
    client.sh) load_profiles ;;
    auditctl) used auditd; exec $home/programs/auditctl.py "$@" ;;
    apparmor_parser) used apparmor; apparmor_parser "$@" ;;
    aa-status | apparmor_status) used apparmor; aa_status "$@" ;;
    aa-enabled) has '-q|--quiet' "$@" || { used apparmor; echo Yes; } ;;
    tuned-adm) used tuned; tuned_adm "$@" ;;
    kdump-config) used kdump; kdump_config "$@" ;;
    multipath) used multipathd; [ $# = 0 ] || has '-(l|ll|F|r|W)' "$@" || exec "$real" "$@" ;;
    udevadm)
        case ${1:-} in control | trigger | settle) ;; *) exec "$real" "$@" ;; esac
        used udev
        if [ "$1" = control ]; then
            has '-[RlsSpm].*|--(reload|reload-rules|ping|(log-|property|children-max).*|st(op|art)-exec-queue)' "$@" ||
                fail "udevadm: unrecognized option in '$*'"
        else
            # It takes its options in order, so it gets to --help only if it knows all the others.
            "$real" "$@" --help >/dev/null
        fi
        ;;
    *) cannot "$@" ;;
esac
