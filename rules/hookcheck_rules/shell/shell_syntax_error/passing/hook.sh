#!/bin/bash
if [ -d /opt/app ]; then
  echo found
fi
