#!/bin/bash
set -eu
dd if=/dev/zero of=/dev/sdb bs=1M count=1
mkfs.xfs -f /dev/sdb
