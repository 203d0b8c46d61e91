#!/bin/bash
set -eu
runtime=runc
if [ -e /dev/nvidia0 ]; then
  runtime=nvidia
fi
echo "$runtime"
kernel=$(uname -r)
echo "$kernel"
