#!/bin/sh -e
# Packs only the settings that an initrd is made from, and what local hooks add. Equal inputs give equal bytes.
. /usr/libexec/hookcheck/programs/common.sh
used initramfs
output=$(option -o --output "$@")
[ -n "$output" ] || cannot "$@"
for version; do :; done
[ "$version" != "$output" ] || version=$(uname -r)

export CONFDIR=/etc/initramfs-tools
for file in $CONFDIR/initramfs.conf $CONFDIR/conf.d/*; do
    if [ -f "$file" ]; then . "$file"; fi
done

DESTDIR=$(mktemp -d /var/tmp/mkinitramfs_XXXXXX)
trap 'rm -rf "$DESTDIR"' EXIT
mkdir -p "$DESTDIR/conf" "$DESTDIR/etc/modprobe.d" "$DESTDIR/usr/bin" "$DESTDIR/usr/sbin" "$DESTDIR/usr/lib"
ln -s usr/bin usr/sbin usr/lib "$DESTDIR"
cp -r $CONFDIR/initramfs.conf $CONFDIR/conf.d "$DESTDIR/conf"
cp -r $CONFDIR/scripts "$DESTDIR"
sed -E '/^\s*(#|$)/d' $CONFDIR/modules > "$DESTDIR/conf/modules"
find /etc/modprobe.d -name '*.conf' -exec cp -t "$DESTDIR/etc/modprobe.d" {} +

export DESTDIR version MODULES BUSYBOX MODULESDIR="/lib/modules/$version" verbose=n __MODULES_TO_ADD="$DESTDIR/conf/added"
run-parts --exit-on-error $CONFDIR/hooks

find "$DESTDIR" -exec touch --no-dereference --date=@0 {} +
(cd "$DESTDIR" && find . -mindepth 1 | LC_ALL=C sort | cpio --quiet --reproducible -o -H newc) | gzip -n > "$output"
