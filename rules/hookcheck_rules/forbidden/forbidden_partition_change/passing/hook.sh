#!/bin/bash
set -eu
parted -s /dev/sdb print
dd if=/dev/sdb of=/var/backups/first-sector bs=512 count=1
