#!/bin/sh
# apt's signature check. The node's own repository has no signature, as its packages were checked when they were fetched.
last= keyring=
for word; do
    [ "$last" != --keyring ] || keyring=${word%%,*}
    last=$word
done
grep -qsx 'Description: The offline repository of a hookcheck node' "$last" || exec apt-key "$@"
# A `signed-by` that names a missing keyring fails on a real node too.
if [ -n "$keyring" ] && [ ! -s "$keyring" ]; then
    printf '[GNUPG:] NO_PUBKEY %016d\n' 0 >&3
    exit 2
fi
printf '[GNUPG:] GOODSIG %016d hookcheck\n[GNUPG:] VALIDSIG %040d 2020-01-01 0 0 4 0 1 10 01 %040d\n' 0 0 0 >&3
