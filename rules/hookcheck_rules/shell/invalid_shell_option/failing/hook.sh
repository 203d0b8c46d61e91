#!/bin/bash
set -eu pipefail
uname -r | tee /etc/kernel-seen
set -o noclober
