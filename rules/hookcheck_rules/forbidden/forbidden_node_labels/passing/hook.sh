#!/bin/bash
set -eu
kubectl label --list node "$(hostname)"
kubectl label namespace storage disk=nvme --overwrite
