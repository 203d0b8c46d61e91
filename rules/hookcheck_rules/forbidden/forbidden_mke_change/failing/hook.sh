#!/bin/bash
set -eu
docker run --rm -v /var/run/docker.sock:/var/run/docker.sock mirantis/ucp:3.7.12 upgrade
