#!/bin/bash
set -eu
echo 'vm.swappiness = 1' > /etc/sysctl.d/60-swap.conf
id probe || useradd --system probe
mkdir -p /var/lib/probe
