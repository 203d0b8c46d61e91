"""The user's Docker daemon, on which a cluster has a container and a network of its own."""

from collections.abc import Mapping

from hookcheck.drivers.kind.engine import Engine


def engine(cluster: str, environ: Mapping[str, str]) -> Engine:
    env = {name: value for name, value in environ.items() if name in ("PATH", "HOME") or name.startswith("DOCKER_")}
    env |= {"KIND_EXPERIMENTAL_PROVIDER": "docker", "KIND_EXPERIMENTAL_DOCKER_NETWORK": cluster}
    return Engine("docker", cluster, env)


def remove(docker: Engine) -> None:
    docker.run(["rm", "--force", "--volumes", docker.container], timeout=120)
    docker.run(["network", "rm", docker.cluster], timeout=60)
