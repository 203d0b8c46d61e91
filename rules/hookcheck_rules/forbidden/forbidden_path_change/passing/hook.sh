#!/bin/bash
set -eu
cp /etc/kubernetes/pki/ca.crt /etc/ssl/cluster-ca.crt
