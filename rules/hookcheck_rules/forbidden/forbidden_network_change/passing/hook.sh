#!/bin/bash
set -eu
ip route show
sysctl -w net.ipv4.ip_forward=1
