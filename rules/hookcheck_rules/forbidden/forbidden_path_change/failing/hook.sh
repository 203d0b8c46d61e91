#!/bin/bash
set -eu
cp company-ca.crt /etc/kubernetes/pki/ca.crt
