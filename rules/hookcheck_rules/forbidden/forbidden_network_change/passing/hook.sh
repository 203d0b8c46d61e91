#!/bin/bash
set -eu
ip route show
echo net.ipv4.ip_forward=1 > /etc/sysctl.d/90-forward.conf
sysctl -w net.ipv4.ip_forward=1
