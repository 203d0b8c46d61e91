"""A script in place of `docker`, for the daemons that the tests cannot run."""

import json
import shlex
import socket


def docker_script(address="unix:///var/run/docker.sock", **info):
    """It prints the arguments of any command that it does not know, one to a line."""
    usual = {"ServerVersion": "28.2.2", "OSType": "linux", "Name": socket.gethostname()}
    return f"""case $1 in
    --version) echo Docker version 28.2.2 ;;
    context) echo default {address} ;;
    info) echo {shlex.quote(json.dumps(usual | info))} ;;
    *) printf '%s\\n' "$@" ;;
esac"""
