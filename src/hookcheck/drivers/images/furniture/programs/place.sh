#!/bin/sh
# dpkg runs this after each action. A stand-in comes and goes with the real program, and replaces nobody else's file.
home=/usr/libexec/hookcheck
while read -r path stand_in; do
    if [ -e "$home/real/${path##*/}" ]; then
        [ -e "$path" ] || cp "$home/programs/$stand_in" "$path"
    elif [ -e "$path" ] && cmp -s "$home/programs/$stand_in" "$path"; then
        rm "$path"
    fi
done < $home/diverted
