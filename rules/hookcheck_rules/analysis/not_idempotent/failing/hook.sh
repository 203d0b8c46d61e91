#!/bin/bash
set -eu
echo 'vm.swappiness = 1' >> /etc/sysctl.conf
useradd --system probe
mkdir /var/lib/probe
