#!/bin/bash
set -eu
iptables -L FORWARD
systemctl is-active firewalld
