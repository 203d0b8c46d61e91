#!/bin/sh
modprobe overlay
echo overlay > /etc/modules-load.d/overlay.conf
