#!/bin/bash
set -eu
grep -qsxF 'vm.swappiness = 1' /etc/sysctl.conf || echo 'vm.swappiness = 1' >> /etc/sysctl.conf
useradd --system probe
mkdir -p /var/lib/probe
