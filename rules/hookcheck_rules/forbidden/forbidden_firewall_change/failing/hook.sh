#!/bin/bash
set -eu
iptables -P FORWARD ACCEPT
systemctl disable --now firewalld
