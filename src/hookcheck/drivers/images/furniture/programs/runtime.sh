#!/bin/sh
# Stands in for the kubelet, the container runtime and their clients, on a node that runs no container.
# It answers questions. Whatever would change something fails, as it would if the program were missing.
. /usr/libexec/hookcheck/programs/common.sh
KUBERNETES=1.34.3 CONTAINERD=1.7.28 DOCKER=27.5.1 RUNC=1.3.0

# FILE MODULE. An image with an older Python lacks tomllib.
parse() {
    has_changed "$1" || return 0
    [ -s "$1" ] || return 0
    python3 -IB - "$@" <<'PYTHON'
import importlib, sys
path, language = sys.argv[1:]
try:
    parser = importlib.import_module(language)
except ImportError:
    sys.exit()
try:
    (parser.safe_load if language == "yaml" else parser.loads)(open(path).read())
except Exception as error:
    sys.exit(f"failed to load {path}: {error}")
PYTHON
}

needs() {
    systemctl --quiet is-active "$1" || fail "$name: cannot connect to $1. Is it running?"
}

default_config() {
    cat <<'TOML'
disabled_plugins = []
imports = []
oom_score = 0
root = "/var/lib/containerd"
state = "/run/containerd"
version = 2

[debug]
  level = ""

[grpc]
  address = "/run/containerd/containerd.sock"

[metrics]
  address = ""

[plugins]

  [plugins."io.containerd.grpc.v1.cri"]
    max_concurrent_downloads = 3
    max_container_log_line_size = 16384
    sandbox_image = "registry.k8s.io/pause:3.8"

    [plugins."io.containerd.grpc.v1.cri".cni]
      bin_dir = "/opt/cni/bin"
      conf_dir = "/etc/cni/net.d"

    [plugins."io.containerd.grpc.v1.cri".containerd]
      default_runtime_name = "runc"
      discard_unpacked_layers = false
      snapshotter = "overlayfs"

      [plugins."io.containerd.grpc.v1.cri".containerd.runtimes]

        [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
          runtime_type = "io.containerd.runc.v2"

          [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
            BinaryName = ""
            SystemdCgroup = false

    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = ""

      [plugins."io.containerd.grpc.v1.cri".registry.mirrors]
TOML
}

# FACTS ARGUMENT...: prints JSON as lines, or through a --format that names only fields.
describe() {
    facts=$1
    shift
    format=$(option -f --format "$@")
    case $format in
        '') echo "$facts" | jq -r 'paths(scalars) as $path | " \($path | join(" ") | gsub("(?<a>[a-z])(?<b>[A-Z])"; "\(.a) \(.b)")): \(getpath($path))"' ;;
        json | '{{json .}}' | '{{ json . }}') echo "$facts" ;;
        *)
            echo "$facts" | jq -er --arg format "$format" '. as $facts | $format
                | gsub("{{ *\\.(?<field>[\\w.]+) *}}"; (.field | split(".")) as $path | $facts | getpath($path) | if . == null then "{{" else tostring end)
                | select(contains("{{") | not)' || cannot "$@"
            ;;
    esac
}

docker_facts() {
    cat /etc/docker/daemon.json 2>/dev/null | jq -cs --arg version $DOCKER '(.[0] // {}) | {
        Containers: 0, Images: 0, ServerVersion: $version, CgroupDriver: "systemd", Swarm: {LocalNodeState: "inactive"},
        Driver: (."storage-driver" // "overlay2"), LoggingDriver: (."log-driver" // "json-file"),
        DockerRootDir: (."data-root" // "/var/lib/docker"), LiveRestoreEnabled: (."live-restore" // false)}'
}

heading() {
    text=$1
    shift
    if has 'json|-ojson|--output=json' "$@"; then cannot "$@"; fi
    has '-a?qa?|--quiet|--format.*' "$@" || echo "$text"
}

# The daemons' own starts are not a hook's use of them.
[ "$PPID" = 1 ] || used runtime
case "$name $*" in
    'containerd --version' | 'containerd -v') echo "containerd containerd.io v$CONTAINERD stand-in" ;;
    'kubelet --version') echo "Kubernetes v$KUBERNETES" ;;
    'crictl --version' | 'crictl -v') echo "crictl version v$KUBERNETES" ;;
    'ctr --version' | 'ctr -v') echo "ctr containerd.io v$CONTAINERD" ;;
    'runc --version' | 'runc -v') echo "runc version $RUNC" ;;
    'docker --version' | 'docker -v' | 'dockerd --version' | 'dockerd -v') echo "Docker version $DOCKER, build stand-in" ;;
    'kubeadm version -o short' | 'kubeadm version -o=short' | 'kubeadm version --output=short') echo "v$KUBERNETES" ;;
    'kubeadm version') echo "kubeadm version: &version.Info{GitVersion:\"v$KUBERNETES\"}" ;;

    'containerd config default') default_config ;;
    containerd\ *'config dump')
        file=$(option -c --config "$@")
        parse "${file:=/etc/containerd/config.toml}" tomllib && cat "$file"
        ;;
    'containerd ' | 'containerd -'* | 'dockerd ' | 'dockerd -'* | 'kubelet ' | 'kubelet -'*)
        case $name in
            containerd) file=$(option -c --config "$@"); parse "${file:-/etc/containerd/config.toml}" tomllib ;;
            dockerd) file=$(option '' --config-file "$@"); parse "${file:-/etc/docker/daemon.json}" json ;;
            kubelet) file=$(option '' --config "$@"); [ -z "$file" ] || { ls "$file" >/dev/null && parse "$file" yaml; } ;;
        esac || exit 1
        case " $* " in *' --validate '*) exit ;; esac
        # In a hook's own shell it would only hang.
        [ -n "${INVOCATION_ID:-}" ] || cannot "$@"
        idle "$home/$name"
        ;;

    'docker info'*) needs docker; describe "$(docker_facts)" "$@" ;;
    'docker version'*) needs docker; describe "{\"Client\":{\"Version\":\"$DOCKER\"},\"Server\":{\"Version\":\"$DOCKER\"}}" "$@" ;;
    'docker ps'*) needs docker; heading 'CONTAINER ID   IMAGE   COMMAND   CREATED   STATUS   PORTS   NAMES' "$@" ;;
    'docker images'*) needs docker; heading 'REPOSITORY   TAG   IMAGE ID   CREATED   SIZE' "$@" ;;
    'ctr version') needs containerd; printf '%s:\n  Version:  v%s\n' Client $CONTAINERD Server $CONTAINERD ;;
    'crictl version')
        needs containerd
        printf '%s:  %s\n' Version 0.1.0 RuntimeName containerd RuntimeVersion v$CONTAINERD RuntimeApiVersion v1
        ;;
    'crictl info') needs containerd; jq -n '{status: {conditions: [{type: ("RuntimeReady", "NetworkReady"), status: true}]}}' ;;
    'crictl ps'*) needs containerd; heading 'CONTAINER   IMAGE   CREATED   STATE   NAME   ATTEMPT   POD ID   POD' "$@" ;;
    'crictl pods'*) needs containerd; heading 'POD ID   CREATED   STATE   NAME   NAMESPACE   ATTEMPT   RUNTIME' "$@" ;;
    'crictl images'*) needs containerd; heading 'IMAGE   TAG   IMAGE ID   SIZE' "$@" ;;
    *) cannot "$@" ;;
esac
