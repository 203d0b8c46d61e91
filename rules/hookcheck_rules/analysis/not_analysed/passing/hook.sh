#!/bin/bash
set -eu
UNIT=chrony
systemctl restart "$UNIT"
