#!/bin/bash
sh "$(dirname "$0")/lib/report.sh"
