"""The user's Docker daemon, on which a cluster has a container and a network of its own."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from hookcheck.drivers.kind import docker_proxy, image_facts
from hookcheck.drivers.kind.docker_daemon import inspect_daemon
from hookcheck.drivers.kind.engine import Engine, succeeded
from hookcheck.drivers.process import find_program

# kind passes no options on. Its restart policy would bring a privileged node back after a reboot, with no keeper.
_WRAPPER = """\
#!/bin/sh
if [ "$1" = run ]; then
    shift
    left=$#
    while [ $((left -= 1)) -ge 0 ]; do
        case "$1 $2" in
            --restart=*) ;;
            {unmounted}) left=$((left - 1)) && shift ;;
            *) set -- "$@" "$1" ;;
        esac
        shift
    done
    set -- run {options} "$@"
fi
exec {docker} "$@"
"""
_RUN_OPTIONS = (
    *("--rm", "--pull=never", f"--stop-signal={image_facts.STOP_SIGNAL}"),
    # Unsets what Docker would add from its config.json. kubeadm copies these into Pods, which any hook can read.
    *(f"--env={name}_PROXY" for name in ("HTTP", "HTTPS", "FTP", "ALL", "NO")),
    *(f"--env={name}_proxy" for name in ("http", "https", "ftp", "all", "no")),
)
# The node forwards only to Pods. Routing rules come after a Service's address is translated, and no controller
# reorders them as kube-proxy does the firewall.
_CONFINE_PODS = f"""
ip rule add priority 100 iif lo lookup main
ip rule add priority 101 to {image_facts.POD_SUBNET} lookup main
ip rule add priority 102 unreachable
"""


def engine(directory: Path, environ: Mapping[str, str]) -> Engine:
    """Writes the `docker` that kind is to find into the cluster's directory."""
    daemon = inspect_daemon(environ)
    # Docker would create a missing /lib/modules on this machine, and without root it cannot mount /dev/mapper.
    unwanted = {"/lib/modules": not Path("/lib/modules").is_dir(), "/dev/mapper": daemon.rootless}
    patterns = [f"'--volume {path}:'*" for path, is_unwanted in unwanted.items() if is_unwanted]
    wrapper = directory / "bin/docker"
    wrapper.parent.mkdir()
    options, docker = shlex.join(_RUN_OPTIONS), shlex.quote(daemon.client)
    wrapper.write_text(_WRAPPER.format(unmounted=" | ".join(patterns) or "''", options=options, docker=docker))
    wrapper.chmod(0o700)
    env = {name: value for name, value in environ.items() if name == "HOME" or name.startswith("DOCKER_")}
    env |= {
        "PATH": f"{wrapper.parent}:{environ.get('PATH', '')}",
        "KIND_EXPERIMENTAL_PROVIDER": "docker",
        "KIND_EXPERIMENTAL_DOCKER_NETWORK": directory.name,
    }
    if not env.get("DOCKER_HOST"):  # Or `docker context use` would hide the cluster from its keeper.
        env["DOCKER_CONTEXT"] = daemon.context
    # A kind that outlived a killed run could start the node after the keeper has gone.
    setpriv = find_program("setpriv")
    return Engine("docker", directory.name, env, (setpriv, "--pdeathsig=KILL") if setpriv else ())


def set_up_network(docker: Engine, environ: Mapping[str, str]) -> None:
    """Docker gives the node a route out. Pods are kept from it, and containerd may pull images through it."""
    succeeded(docker.in_node(["sh", "-ec", _CONFINE_PODS], timeout=60), "cut the cluster's Pods off from the network")
    docker_proxy.give_to_containerd(docker, environ)


def remove(docker: Engine) -> None:
    docker.run(["rm", "--force", "--volumes", docker.container], timeout=120)
    docker.run(["network", "rm", docker.cluster], timeout=60)
