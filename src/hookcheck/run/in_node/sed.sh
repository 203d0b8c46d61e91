#!/bin/sh
# Runs the real sed, and notes an edit in place that changed nothing. hookcheck put this here.
PATH=/usr/bin:/bin:$PATH
in_place=
for word; do
    case $word in -i* | -[Enrsuz]i* | -[Enrsuz][Enrsuz]i* | --in-place*) in_place=yes ;; esac
done
# The scripts of packages and services are not the bundle's.
if [ -z "$in_place" ] || [ -n "${DPKG_MAINTSCRIPT_NAME-}${INVOCATION_ID-}" ]; then
    exec sed "$@"
fi

sums() {
    for word; do
        [ ! -f "$word" ] || cksum <"$word"
    done 2>/dev/null
}
before=$(sums "$@")
sed "$@" || exit
[ "$before" != "$(sums "$@")" ] || python3 -ISB - "$@" >/dev/null 2>&1 <<'PYTHON'
import json, os, sys, time

files = [word for word in sys.argv[1:] if os.path.isfile(word)]
if sum(map(os.path.getsize, files)) <= 256 * 1024:
    text = "\n".join(open(file, encoding="utf-8").read() for file in files)
    note = {"time": time.monotonic(), "path": os.path.abspath(files[0]), "text": text, "sed": sys.argv[1:]}
    os.umask(0o077)
    os.makedirs("/var/lib/hookcheck", exist_ok=True)
    with open("/var/lib/hookcheck/edits", "a") as notes:
        print(json.dumps(note), file=notes)
PYTHON
exit 0
