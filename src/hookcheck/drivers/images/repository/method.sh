#!/bin/sh
# apt's http and https transport on a node without a network. It answers for Debian's and Ubuntu's archives.
home=/usr/share/hookcheck/repository

fail() {
    printf '400 URI Failure\nURI: %s\nMessage: %s\nFailReason: %s\n\n' "$uri" "$1" "$2"
}

deliver() {
    size=$(stat -c %s "$target") sum=$(sha256sum < "$target")
    printf '200 URI Start\nURI: %s\nSize: %s\n\n' "$uri" "$size"
    printf '201 URI Done\nURI: %s\nFilename: %s\nSize: %s\nSHA256-Hash: %s\nChecksum-FileSize-Hash: %s\n\n' \
        "$uri" "$target" "$size" "${sum%% *}" "$size"
}

fetch() {
    host=${uri#*://} && host=${host%%/*} && host=${host##*@}
    case $host in
        deb.debian.org | security.debian.org | ftp.debian.org | ftp.*.debian.org) origin=Debian releases='bookworm|stable' ;;
        archive.ubuntu.com | *.archive.ubuntu.com | security.ubuntu.com | ports.ubuntu.com) origin=Ubuntu releases='focal|jammy|noble' ;;
        *)
            { mkdir -p /run/hookcheck && echo "$host" >> /run/hookcheck/unreachable-repositories; } 2>/dev/null
            fail "Could not resolve '$host'" ResolveFailure
            return ;;
    esac
    @MARK@
    suite=${uri##*/dists/} && suite=${suite%%/*}
    case $uri in
        */dists/*/InRelease)
            echo "$suite" | grep -Eqx "($releases)(-updates|-security|-backports|-proposed)?" &&
                sed "s/@SUITE@/$suite/; s/@ORIGIN@/$origin/" $home/InRelease > "$target" ;;
        */dists/*/Packages) cp $home/Packages "$target" ;;
        */dists/*/Sources) : > "$target" ;;
        */pool/unfetched/*)
            fail "hookcheck has not fetched the package ${uri##*/}" HttpError404
            return ;;
        */pool/*.deb) cp "$home/pool/${uri##*/}" "$target" ;;
        *) false ;;
    esac 2>/dev/null && deliver || fail '404  Not Found' HttpError404
}

printf '100 Capabilities\nVersion: 1.0\nSingle-Instance: true\n\n'
while read -r key value; do
    case $key in
        URI:) uri=$value ;;
        Filename:) target=$value ;;
        '') [ -z "${uri:-}" ] || fetch; uri= ;;
    esac
done
