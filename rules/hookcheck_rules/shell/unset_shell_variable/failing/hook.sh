#!/bin/bash
set -eu
if [ -e /dev/nvidia0 ]; then
  runtime=nvidia
fi
echo "$runtime"
kernel=$(uname -r)
echo "$kernle"
