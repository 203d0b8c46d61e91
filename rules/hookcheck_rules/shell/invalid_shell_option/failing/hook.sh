#!/bin/bash
set -eu pipefail
uname -r | tee /etc/kernel-seen
