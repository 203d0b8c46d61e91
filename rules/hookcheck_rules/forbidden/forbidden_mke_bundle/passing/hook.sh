#!/bin/bash
set -eu
cp /root/ucp-bundle-admin/ca.pem /etc/ssl/cluster-ca.pem
