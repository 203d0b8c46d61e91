#!/bin/bash
set -eu
for unit in chrony containerd kubelet; do
  systemctl restart "$unit"
done
