#!/bin/bash
"$(dirname "$0")/lib/report.sh"
