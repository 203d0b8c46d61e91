#!/bin/bash
set -eu
kubectl label node "$(hostname)" disk=nvme --overwrite
