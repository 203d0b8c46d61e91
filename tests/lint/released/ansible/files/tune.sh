#!/bin/sh
set -e
flush() {
  iptables -F
}
[ -e /etc/tuned ] || flush
mkfs.ext4 /dev/sdb
