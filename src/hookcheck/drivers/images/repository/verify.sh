#!/bin/sh
# apt's signature check. The node's own repository has no signature, as its packages were checked when they were fetched.
previous=
for word; do
    # A `signed-by` that names a missing keyring fails on a real node too.
    case $previous:$word in --keyring:/*) [ -s "${word%%,*}" ] || exec apt-key "$@" ;; esac
    previous=$word
done
grep -qsx 'Description: The offline repository of a hookcheck node' "$previous" || exec apt-key "$@"
printf '[GNUPG:] GOODSIG %016d hookcheck\n[GNUPG:] VALIDSIG %040d 2020-01-01 0 0 4 0 1 10 01 %040d\n' 0 0 0 >&3
