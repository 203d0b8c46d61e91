#!/bin/bash
set -eu
cp /etc/ssl/company-ca.pem /root/ucp-bundle-admin/ca.pem
