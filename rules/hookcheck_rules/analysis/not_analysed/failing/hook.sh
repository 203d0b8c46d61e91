#!/bin/bash
set -eu
python3 /opt/tune.py
systemctl restart "$UNIT"
