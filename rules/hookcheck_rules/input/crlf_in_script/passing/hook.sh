#!/bin/sh
mkdir -p /var/lib/site
