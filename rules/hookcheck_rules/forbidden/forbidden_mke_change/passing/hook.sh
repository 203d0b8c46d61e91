#!/bin/bash
set -eu
docker run --rm mirantis/ucp:3.7.12 images --list
