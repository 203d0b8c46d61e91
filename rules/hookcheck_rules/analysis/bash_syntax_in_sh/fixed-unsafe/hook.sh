#!/bin/bash
if [[ -d /etc/chrony ]]; then
  mkdir -p /etc/chrony/conf.d
fi
