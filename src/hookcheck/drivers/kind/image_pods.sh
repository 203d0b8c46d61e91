# Packs the programs in /build as container images, in /kind/images.
mkdir -p /kind/images
cd /build

# add ROOT FILE...: copies files to the same paths under ROOT, with the libraries that they load.
add() {
    local root=$1
    shift
    { printf '%s\n' "$@"; { ldd "$@" 2>/dev/null || true; } | grep -o '/[^ :]* (0x' | cut -d' ' -f1; } |
        sort -u | xargs cp -L --parents -t "$root"
}

# pack NAME CONFIG DIRECTORY...: an archive as `docker save` writes it, with a layer for each directory.
pack() {
    local name=$1 config=$2 layers=() digests=()
    shift 2
    for directory; do
        [ -e "$directory.tar" ] || tar -cf "$directory.tar" --numeric-owner -C "$directory" .
        layers+=("$directory.tar")
        digests+=("sha256:$(openssl dgst -sha256 -r "$directory.tar" | cut -d' ' -f1)")
    done
    jq -n --arg architecture "$(dpkg --print-architecture)" --argjson config "$config" --args '{
        os: "linux", $architecture, rootfs: {type: "layers", diff_ids: $ARGS.positional},
        config: ($config | .Env += ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"])
    }' "${digests[@]}" > config.json
    jq -n --arg name "$name" --args '[{Config: "config.json", RepoTags: [$name], Layers: $ARGS.positional}]' \
        "${layers[@]}" > manifest.json
    tar -cf "/kind/images/${name//[\/:]/_}.tar" manifest.json config.json "${layers[@]}"
}

mkdir -p shell/{bin,etc,root} libc
mkdir -m 1777 shell/tmp
# Not the static BusyBox: its shell calls its own applets, whatever is on the PATH.
add shell /bin/busybox /etc/{services,protocols}
# The official image has these applets, and Debian's BusyBox does not.
add shell /usr/bin/{base32,cksum,comm,flock,install,mountpoint,nice,nohup,pgrep,pkill,printenv,split,sum}
for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "shell/bin/$applet"; done
cp --remove-destination applets/* shell/bin/
printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/false > shell/etc/passwd
printf '%s\n' root:x:0: nobody:x:65534: > shell/etc/group
pack "$BUSYBOX" '{"Cmd": ["sh"]}' shell
pack "$PAUSE" '{"Entrypoint": ["sleep", "2147483647"], "User": "65535:65535"}' shell

# The Kubernetes programs need the dynamic loader, though ldd calls them static.
add libc /usr/bin/true
for program in kube-apiserver kube-controller-manager kube-scheduler kube-proxy coredns; do
    mkdir -p "$program.d/usr/local/bin"
    mv "$program" "$program.d/usr/local/bin/"
done

add kube-proxy.d /usr/sbin/{xtables-nft-multi,nft,conntrack} /usr/lib/*/xtables/*.so /etc/protocols
for name in ip{,6}tables{,-save,-restore}; do ln -s xtables-nft-multi "kube-proxy.d/usr/sbin/$name"; done
for program in kube-apiserver kube-controller-manager kube-scheduler kube-proxy; do
    pack "registry.k8s.io/$program:$VERSION" '{}' libc "$program.d"
done

mkdir etcd.d
add etcd.d /usr/bin/etcd
# A throwaway cluster need not survive a power cut.
pack "registry.k8s.io/etcd:$ETCD_TAG" '{"Env": ["ETCD_UNSAFE_NO_FSYNC=true"]}' etcd.d

cat > coredns.d/usr/local/bin/start <<'START'
#!/bin/sh -e
# This CoreDNS is older than kubeadm's cache options. And no outside resolver is in reach, so other names fail at once.
sed -E '/^ *(cache|forward) .*[{]/,/[}]/d; /^ *loop$/d' /etc/coredns/Corefile > /dev/shm/Corefile
# A connection that is made before kube-proxy has written its rules would hang for 30 seconds.
until nc -z -w 1 "$KUBERNETES_SERVICE_HOST" "$KUBERNETES_SERVICE_PORT"; do sleep 0.2; done
exec coredns -conf /dev/shm/Corefile
START
chmod 755 coredns.d/usr/local/bin/start
pack "registry.k8s.io/coredns/coredns:$COREDNS_TAG" '{"Entrypoint": ["start"]}' shell coredns.d
