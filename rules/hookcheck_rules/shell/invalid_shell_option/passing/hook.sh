#!/bin/bash
set -euo pipefail
uname -r | tee /etc/kernel-seen
set -o noclobber
