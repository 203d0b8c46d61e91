#!/bin/bash
. "$(dirname "$0")/lib/comon.sh"
