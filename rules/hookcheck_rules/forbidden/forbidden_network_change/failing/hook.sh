#!/bin/bash
set -eu
ip route replace 203.0.113.0/24 via 192.0.2.1
cp storage.yaml /etc/netplan/70-storage.yaml
