#!/bin/bash
set -eu -o pipefail
uname -r | tee /etc/kernel-seen
set -o noclobber
