#!/bin/bash
set -eu
systemctl restart chrony
systemctl enable --now containerd
touch /run/reboot-required
