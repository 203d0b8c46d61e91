"""A registry with one image, which is also an HTTP proxy that refuses everything and notes what it was asked."""

import hashlib
import io
import json
import platform
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

_OCI = "application/vnd.oci.image"


def digest_of(body):
    return f"sha256:{hashlib.sha256(body).hexdigest()}"


def two_platform_image(busybox):
    """Its content types and bodies by digest, and the index's under the tag `1` too."""
    parts = {}

    def add(kind, body):
        body = body if isinstance(body, bytes) else json.dumps({"mediaType": f"{_OCI}.{kind}", **body}).encode()
        digest = digest_of(body)
        parts[digest] = (f"{_OCI}.{kind}", body)
        return {"mediaType": f"{_OCI}.{kind}", "digest": digest, "size": len(body)}

    files = io.BytesIO()
    with tarfile.open(fileobj=files, mode="w") as archive:
        archive.add(busybox, "busybox")
    layer = add("layer.v1.tar", files.getvalue())
    manifests = []
    for architecture in ("s390x", {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]):
        system = {"os": "linux", "architecture": architecture}
        config = add("config.v1+json", {**system, "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}})
        manifest = add("manifest.v1+json", {"schemaVersion": 2, "config": config, "layers": [layer]})
        manifests.append({**manifest, "platform": system})
    index = add("index.v1+json", {"schemaVersion": 2, "manifests": manifests})
    return parts | {"1": parts[index["digest"]]}


@contextmanager
def serving(listener, image):
    """Yields the `paths` and the `tunnels` that are asked for, each tunnel with its Proxy-Authorization."""
    asked = SimpleNamespace(paths=[], tunnels=[])

    class Handler(BaseHTTPRequestHandler):
        # Docker tries TLS first, and gives that up only for an answer with a status line.
        default_request_version = "HTTP/1.0"
        timeout = 1

        def do_CONNECT(self):
            asked.tunnels.append((self.path, self.headers["Proxy-Authorization"]))
            self.send_error(403)

        def do_GET(self):
            asked.paths.append(self.path)
            kind, body = image.get(self.path.rpartition("/")[2], ("application/json", b"{}"))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Docker-Content-Digest", digest_of(body))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def do_HEAD(self):
            self.do_GET()

    with ThreadingHTTPServer(listener.getsockname(), Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket = listener
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield asked
        finally:
            server.shutdown()
